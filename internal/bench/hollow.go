package main

import (
	"go/ast"
	"go/build"
	"go/format"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// hollow replaces a package with its exported declarations alone, whose
// functions return zero values. Its callers still compile, but nothing that it
// imported for its work is linked.
func (o overlay) hollow(dir string) {
	for _, name := range must(build.ImportDir(filepath.Join(root, dir), 0)).GoFiles {
		files := token.NewFileSet()
		file := must(parser.ParseFile(files, filepath.Join(root, dir, name), nil, parser.SkipObjectResolution))
		ast.FileExports(file)
		file.Decls = slices.DeleteFunc(file.Decls, isMethodOfPrivateType)
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok {
				returnZeroValues(function)
			}
		}
		file.Decls = slices.Insert(file.Decls, 0, importsInUse(file))

		var source strings.Builder
		check(format.Node(&source, files, file))
		o[path.Join(dir, name)] = source.String()
	}
}

func isMethodOfPrivateType(declaration ast.Decl) bool {
	function, ok := declaration.(*ast.FuncDecl)
	if !ok || function.Recv == nil {
		return false
	}
	for node := range ast.Preorder(function.Recv.List[0].Type) {
		if name, ok := node.(*ast.Ident); ok {
			return !name.IsExported()
		}
	}
	return false
}

func returnZeroValues(function *ast.FuncDecl) {
	function.Body = &ast.BlockStmt{List: []ast.Stmt{&ast.ReturnStmt{}}}
	if results := function.Type.Results; results != nil {
		for _, result := range results.List {
			if result.Names == nil {
				result.Names = []*ast.Ident{ast.NewIdent("_")}
			}
		}
	}
}

func importsInUse(file *ast.File) ast.Decl {
	used := map[string]bool{}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if qualifier, ok := selector.X.(*ast.Ident); ok {
				used[qualifier.Name] = true
			}
		}
	}
	imports := &ast.GenDecl{Tok: token.IMPORT}
	for _, spec := range file.Imports {
		if used[path.Base(must(strconv.Unquote(spec.Path.Value)))] {
			imports.Specs = append(imports.Specs, spec)
		}
	}
	return imports
}
