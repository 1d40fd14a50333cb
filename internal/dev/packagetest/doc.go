// Package packagetest installs what "make packages" built, as a user would, and runs the tutorials and the kits' tests from it.
package packagetest
