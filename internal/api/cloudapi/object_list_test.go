package cloudapi_test

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
)

// listAll returns the items and the prefixes of every page, in order.
func (s setup) listAll(query string) (got []string) {
	for token, more := "", true; more; more = token != "" {
		var page struct {
			Items         []struct{ Name string }
			Prefixes      []string
			NextPageToken string
		}
		s.decode(s.ok("GET /storage/v1/b/archive/o?"+query+"&pageToken="+token, ""), &page)
		entries := page.Prefixes
		for _, item := range page.Items {
			entries = append(entries, item.Name)
		}
		slices.Sort(entries)
		got, token = append(got, entries...), page.NextPageToken
	}
	return got
}

// Some of these names cannot be paths, so they are kept apart from the others.
func TestListingAgreesWithAPlainFilter(t *testing.T) {
	s := start(t)
	s.fill("archive")
	random := rand.New(rand.NewPCG(1, 2))
	text := func(length int) (text string) {
		for range length {
			text += []string{"a", "b", "/", "/", "-", "0", "é"}[random.IntN(7)]
		}
		return text
	}
	var names []string
	for range 80 {
		name := text(1 + random.IntN(5))
		s.ok("POST /upload/storage/v1/b/archive/o?uploadType=media&name="+url.QueryEscape(name), "content")
		names = append(names, name)
	}
	slices.Sort(names)
	for range 100 {
		prefix, delimiter, first, end := text(random.IntN(3)), text(random.IntN(3)), text(random.IntN(3)), text(2*random.IntN(2))
		var want []string
		for _, name := range names {
			rest, within := strings.CutPrefix(name, prefix)
			if !within || name < first || (end != "" && name >= end) {
				continue
			}
			if folder, _, grouped := strings.Cut(rest, delimiter); grouped && delimiter != "" {
				name = prefix + folder + delimiter
			}
			want = append(want, name)
		}
		query := url.Values{
			"prefix": {prefix}, "delimiter": {delimiter}, "startOffset": {first}, "endOffset": {end}, "maxResults": {fmt.Sprint(1 + random.IntN(20))},
		}
		if got, want := s.listAll(query.Encode()), slices.Compact(want); !slices.Equal(got, want) {
			t.Fatalf("%v lists %q, want %q", query, got, want)
		}
	}
}
