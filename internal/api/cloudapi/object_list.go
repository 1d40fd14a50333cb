package cloudapi

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/bucket"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// objectList is a page of a bucket's objects in the making.
type objectList struct {
	call
	cloud                     *cloud.Cloud
	bucket, prefix, delimiter string
	// The names from first on, and before end, are listed.
	first, end   string
	size         int
	withTrailing bool

	items    []object
	prefixes []string
	// last is the name after which the next page starts, if there is more.
	last string
	more bool
}

func (a *API) listObjects(c call) (any, error) {
	for _, parameter := range []string{"matchGlob", "filter"} {
		if c.query(parameter) != "" {
			return nil, spec.Invalid(parameter, "is not served by the emulator; use prefix and delimiter")
		}
	}
	last, size, err := c.paging()
	withTrailing, flagErr := c.flag("includeTrailingDelimiter")
	if err = cmp.Or(err, flagErr); err != nil {
		return nil, err
	}
	l := objectList{
		call: c, cloud: a.Cloud, bucket: c.variable("bucket"), prefix: c.query("prefix"), delimiter: c.query("delimiter"),
		first: max(c.query("prefix"), c.query("startOffset")), end: cmp.Or(c.query("endOffset"), bucket.AfterAll),
		size: size, withTrailing: withTrailing,
		items: []object{}, prefixes: []string{}, last: last,
	}
	if err := a.Cloud.Buckets.Walk(c.Context(), l.bucket, max(last, justBefore(l.first)), l.visit); err != nil {
		return nil, err
	}
	listed := object{"kind": "storage#objects", "items": l.items, "prefixes": l.prefixes}
	if l.more {
		listed["nextPageToken"] = pageToken(l.last)
	}
	return listed, nil
}

// justBefore returns a place that sorts before a name, and after nearly all that does.
func justBefore(name string) string {
	end := len(name) - 1
	switch {
	case name == "":
		return ""
	case name[end] == 0 || name[end] >= utf8.RuneSelf:
		_, size := utf8.DecodeLastRuneInString(name)
		return name[:len(name)-size]
	}
	return name[:end] + string(rune(name[end]-1)) + bucket.AfterAll
}

// visit is a bucket.Visitor. It skips the rest of a folder that it has listed as a prefix.
func (l *objectList) visit(name string, stat func() (bucket.File, error)) (after string, _ error) {
	rest, within := strings.CutPrefix(name, l.prefix)
	switch {
	case name < l.first:
		return name, nil
	case !within || name >= l.end:
		return bucket.AfterAll, nil
	case len(l.items)+len(l.prefixes) >= l.size:
		l.more = true
		return bucket.AfterAll, nil
	}
	l.last = name
	if folder, inner, grouped := strings.Cut(rest, l.delimiter); grouped && l.delimiter != "" {
		l.prefixes = append(l.prefixes, l.prefix+folder+l.delimiter)
		l.last = l.prefix + folder + l.delimiter + bucket.AfterAll
		if inner != "" || !l.withTrailing {
			return l.last, nil
		}
	}
	item, err := l.showFile(l.cloud.ListedFile(l.Context(), cloud.FileName{Bucket: l.bucket, Name: name}, stat))
	if err == nil {
		l.items = append(l.items, item)
	} else if !spec.HasCode(err, spec.NotFound) {
		return "", err
	}
	return l.last, nil
}
