package cloudapi

import (
	"cmp"
	"encoding/xml"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/gorilla/mux"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/bucket"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// xmlList is a page of objects in Cloud Storage's XML API.
type xmlList struct {
	XMLName               xml.Name `xml:"http://doc.s3.amazonaws.com/2006-03-01 ListBucketResult"`
	Name, Prefix          string
	Delimiter             string `xml:",omitempty"`
	EncodingType          string `xml:",omitempty"`
	Marker                string `xml:",omitempty"`
	NextMarker            string `xml:",omitempty"`
	NextContinuationToken string `xml:",omitempty"`
	KeyCount              int
	IsTruncated           bool
	Contents              []xmlObject
	CommonPrefixes        []xmlPrefix
}

type xmlObject struct{ Key, Generation, MetaGeneration, LastModified, ETag, Size string }

type xmlPrefix struct{ Prefix string }

// listInXML answers GET /BUCKET, in both versions of the listing, from the JSON API's list.
func (a *API) listInXML(w http.ResponseWriter, r *http.Request, name string) {
	query := r.URL.Query()
	inJSON, err := jsonListQuery(query)
	if err != nil {
		WriteError(w, err)
		return
	}
	r = mux.SetURLVars(r.Clone(r.Context()), map[string]string{"bucket": name})
	r.URL.RawQuery = inJSON.Encode()
	listed, err := a.listObjects(call{Request: r})
	if err != nil {
		WriteError(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/xml; charset=UTF-8")
	w.Header().Set("Content-Security-Policy", "sandbox")
	_, _ = w.Write([]byte(xml.Header)) // These fail only when the caller has gone.
	_ = xml.NewEncoder(w).Encode(newXMLList(name, query, listed.(object)))
}

func jsonListQuery(query url.Values) (url.Values, error) {
	for name := range query {
		switch name {
		case "prefix", "delimiter", "marker", "max-keys", "list-type", "continuation-token", "start-after", "encoding-type", "fetch-owner":
		default:
			// The query of a signed URL, and the project to bill, have no local meaning.
			if lower := strings.ToLower(name); !strings.HasPrefix(lower, "x-") && lower != "userproject" {
				return nil, spec.Errorf(spec.InvalidArgument, "the emulator's XML API only lists and reads objects; it does not serve ?%.100s", name)
			}
		}
	}
	if _, err := wholeNumber("max-keys", query.Get("max-keys")); err != nil {
		return nil, err
	}
	prefix := query.Get("prefix")
	delimiter := query.Get("delimiter")
	after := cmp.Or(query.Get("marker"), query.Get("start-after"))
	// A marker within a folder follows the prefix that stands for the folder.
	if rest, within := strings.CutPrefix(after, prefix); within && delimiter != "" && strings.Contains(rest, delimiter) {
		folder, _, _ := strings.Cut(rest, delimiter)
		after = prefix + folder + delimiter + bucket.AfterAll
	}
	return url.Values{
		"prefix": {prefix}, "delimiter": {delimiter}, "maxResults": {query.Get("max-keys")},
		"pageToken": {cmp.Or(query.Get("continuation-token"), pageToken(after))},
	}, nil
}

func newXMLList(name string, query url.Values, listed object) xmlList {
	encode := func(key string) string { return key }
	if query.Get("encoding-type") == "url" {
		encode = url.QueryEscape
	}
	list := xmlList{
		Name: name, Prefix: encode(query.Get("prefix")), Delimiter: encode(query.Get("delimiter")), Marker: encode(query.Get("marker")),
		EncodingType: query.Get("encoding-type"), IsTruncated: listed["nextPageToken"] != nil,
	}
	var last string
	for _, item := range listed["items"].([]object) {
		field := func(key string) string { return cloud.Text(item, key) }
		last = field("name")
		list.Contents = append(list.Contents, xmlObject{
			Key: encode(last), Generation: field("generation"), MetaGeneration: field("metageneration"),
			LastModified: field("updated"), ETag: strconv.Quote(field("etag")), Size: field("size"),
		})
	}
	for _, prefix := range listed["prefixes"].([]string) {
		last = max(last, prefix)
		list.CommonPrefixes = append(list.CommonPrefixes, xmlPrefix{encode(prefix)})
	}
	list.KeyCount = len(list.Contents) + len(list.CommonPrefixes)
	if query.Get("list-type") == "2" {
		list.NextContinuationToken = cloud.Text(listed, "nextPageToken")
	} else if list.IsTruncated {
		list.NextMarker = encode(last)
	}
	return list
}
