package cloudapi_test

import (
	"encoding/xml"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func (s setup) fill(bucket string, files ...string) {
	s.t.Helper()
	s.ok("POST /storage/v1/b?project=shop", `{"name":"`+bucket+`"}`)
	for _, file := range files {
		path := filepath.Join(s.DataDir(), "buckets", bucket, file)
		s.must(os.MkdirAll(filepath.Dir(path), 0o700))
		s.must(os.WriteFile(path, []byte("123456789"), 0o600))
	}
}

func TestListingObjects(t *testing.T) {
	s := start(t)
	s.fill("archive", "a", "b/1", "b/2", "b/c/3", "b0", "d/4", "é")
	for query, want := range map[string]string{
		"":                             "a b/1 b/2 b/c/3 b0 d/4 é",
		"delimiter=/":                  "a b/ b0 d/ é",
		"prefix=b/&delimiter=/":        "b/1 b/2 b/c/",
		"prefix=b":                     "b/1 b/2 b/c/3 b0",
		"prefix=a":                     "a",
		"prefix=%C3%A9":                "é",
		"prefix=none":                  "",
		"startOffset=b/2&endOffset=b0": "b/2 b/c/3",
	} {
		got := s.listAll("maxResults=1&" + query)
		if strings.Join(got, " ") != want {
			t.Errorf("%q lists %q, want %q", query, got, want)
		}
	}
	s.want(404, "GET /storage/v1/b/missing/o", "")
	s.want(400, "GET /storage/v1/b/archive/o?matchGlob=*", "", "matchGlob")

	const native = "GET /v1/domains/d/projects/shop/buckets/archive/files"
	s.ok(native+"?pageSize=1", "", `{"files":[{"name":"a","size":9}],"nextPageToken":"YQ"}`)
	s.ok(native+"?pageSize=1&pageToken=YQ", "", `[{"name":"b/1","size":9}]`)
}

func TestReadingAndDeletingAnObject(t *testing.T) {
	s := start(t)
	const name = "day 1/a+b%.txt"
	s.fill("archive", name)
	s.fill("topics", name)
	escaped := url.PathEscape(name)
	object := "/storage/v1/b/archive/o/" + escaped
	s.ok("GET "+object, "", `"size":"9"`, `"crc32c":"4waSgw=="`, `"md5Hash":"JfnnlDI7RTiF9RgfG2JNCw=="`)
	for _, path := range []string{
		object + "?alt=media", "/download" + object + "?alt=media", "/b/archive/o/" + escaped + "?alt=media", "/archive/" + escaped, "/topics/" + escaped,
		"/v1/domains/d/projects/shop/buckets/archive/files/day%201/a+b%25.txt",
	} {
		if status, body := s.send("GET", path, "", http.Header{"Range": {"bytes=2-4"}, "X-Goog-Api-Client": {"gccl"}}); status != 206 || body != "345" {
			t.Errorf("%s: %d %q, want 206 and 345", path, status, body)
		}
	}
	s.want(404, "GET /storage/v1/b/archive/o/..%2F..%2Fpubsub.db?alt=media", "")
	s.want(404, "GET /archive/../../pubsub.db", "")
	s.want(412, "DELETE "+object+"?ifGenerationMatch=1", "")
	s.want(204, "DELETE "+object, "")
	s.want(404, "GET /archive/"+escaped, "")
	s.want(204, "DELETE /storage/v1/b/archive", "")
}

func TestSettingsGoWithABucketThatTheNativeAPIDeletes(t *testing.T) {
	s := start(t)
	const native = " /v1/domains/d/projects/shop/buckets/archive"
	s.fill("archive")
	s.ok("PUT /storage/v1/b/archive/iam", agentHas("storage.admin"))
	s.ok("DELETE"+native, "")
	s.ok("PUT"+native, "")
	s.ok("GET /storage/v1/b/archive/iam", "", `{"etag":"ACAB"}`)
}

func TestListingInXML(t *testing.T) {
	s := start(t)
	s.fill("archive", "a&b", "b/1", "b/2", "c")
	s.ok("GET /storage/v1/b/archive/o/?prefix=c", "", `"name":"c"`)
	s.ok("GET /archive/?prefix=a", "", "<Key>a&amp;b</Key>", "<Size>9</Size>", "<IsTruncated>false</IsTruncated>")
	s.ok("GET /archive?encoding-type=url", "", "<Key>a%26b</Key>")
	s.want(400, "GET /archive?acl", "", "does not serve ?acl")
	for _, parameter := range []string{"marker=", "list-type=2&continuation-token="} {
		var got []string
		for next, more := "", true; more; {
			var page struct {
				Keys                              []string `xml:"Contents>Key"`
				Prefixes                          []string `xml:"CommonPrefixes>Prefix"`
				NextMarker, NextContinuationToken string
				IsTruncated                       bool
			}
			s.must(xml.Unmarshal([]byte(s.ok("GET /archive?delimiter=/&max-keys=1&"+parameter+url.QueryEscape(next), "")), &page))
			got = append(append(got, page.Keys...), page.Prefixes...)
			next, more = page.NextMarker+page.NextContinuationToken, page.IsTruncated && len(got) < 9
		}
		if strings.Join(got, " ") != "a&b b/ c" {
			t.Errorf("%s lists %q", parameter, got)
		}
	}
}

func TestABatchAnswersEachCallOrRunsNone(t *testing.T) {
	s := start(t)
	s.fill("archive", "a", "b")
	const remove, end = "DELETE /storage/v1/b/archive/o/a HTTP/1.1", "--x--\r\n"
	part := func(call string) string { return "--x\r\nContent-ID: <one>\r\n\r\n" + call + "\r\n" }
	batch := func(body string) (int, string) {
		return s.send("POST", "/batch/storage/v1", body, http.Header{"Content-Type": {"multipart/mixed; boundary=x"}})
	}
	for reason, body := range map[string]string{
		"more than 100 calls":   strings.Repeat(part(remove), 101) + end,
		"call 2: malformed":     part(remove) + part("nonsense") + end,
		"no upload or download": part(remove) + part("GET /storage/v1/b/archive/o/b?alt=media HTTP/1.1") + end,
		"is not a call on":      part(remove) + part("POST /batch/storage/v1 HTTP/1.1") + end,
		"EOF":                   part(remove),
	} {
		if status, reply := batch(body); status != 400 || !strings.Contains(reply, reason) {
			t.Errorf("status %d and %s, want %q", status, reply, reason)
		}
	}
	_, reply := batch(part(remove) + part(remove) + part("PATCH /storage/v1/b/archive/o/b HTTP/1.1\r\n\r\n"+`{"contentType":"text/csv"}`) + end)
	if !regexp.MustCompile(`(?s)<response-one>.*HTTP/1.1 204 .*HTTP/1.1 404 .*HTTP/1.1 200 .*text/csv`).MatchString(reply) {
		t.Errorf("the reply is %s", reply)
	}
}

func TestAComposeCanDeleteItsSources(t *testing.T) {
	s := start(t)
	s.fill("archive", "part", "whole")
	s.ok("POST /storage/v1/b/archive/o/whole/compose",
		`{"deleteSourceObjects":true,"sourceObjects":[{"name":"whole"},{"name":"part"},{"name":"part"}]}`)
	s.ok("GET /storage/v1/b/archive/o/whole", "", `"size":"27"`)
	s.want(404, "GET /storage/v1/b/archive/o/part", "")
}
