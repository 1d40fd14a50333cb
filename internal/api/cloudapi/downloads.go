package cloudapi

import (
	"cmp"
	"compress/gzip"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Files answers GET and HEAD of /BUCKET/FILE, by which Google's Go client reads, and of /BUCKET,
// which is a listing. It passes on any request that names no bucket.
func (a *API) Files(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name, path, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		reads := r.Method == http.MethodGet || r.Method == http.MethodHead
		if !reads || name == "" {
			next.ServeHTTP(w, r)
			return
		}
		if _, err := a.Cloud.Buckets.Stat(r.Context(), name); err != nil {
			next.ServeHTTP(w, r)
			return
		}
		if path == "" {
			a.listInXML(w, r, name)
			return
		}
		conditions, err := call{Request: r}.conditions()
		respond(w, r, a.download(cloud.FileName{Bucket: name, Name: path}, conditions), err)
	}
}

// download sends a file, or the range that its request asks for.
func (a *API) download(name cloud.FileName, conditions cloud.Conditions) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		file, content, err := a.Cloud.OpenFile(r.Context(), name, conditions)
		if err != nil {
			WriteError(w, err)
			return
		}
		defer content.Close()
		if !mustDecompress(r, file) {
			setFileHeaders(w.Header(), file)
			http.ServeContent(w, r, "", file.Modified, content)
			return
		}
		plain, err := gzip.NewReader(content)
		if err != nil {
			const notGzip = "file %.300q has the contentEncoding gzip, but is not gzip; send Accept-Encoding: gzip to get it as it is"
			WriteError(w, spec.Errorf(spec.FailedPrecondition, notGzip, name.Name))
			return
		}
		setFileHeaders(w.Header(), file)
		w.Header().Del("Content-Encoding")
		w.Header().Set("Etag", "W/"+w.Header().Get("Etag"))
		w.Header().Set("Warning", "214 UploadServer gunzipped")
		if r.Method == http.MethodHead {
			return
		}
		if _, err := io.Copy(w, plain); err != nil {
			panic(http.ErrAbortHandler) // Half a file must not look whole.
		}
	}
}

// mustDecompress follows Cloud Storage's decompressive transcoding, which also ignores a range.
func mustDecompress(r *http.Request, file cloud.File) bool {
	return cloud.Text(file.Fields, "contentEncoding") == "gzip" &&
		!strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") &&
		!strings.Contains(cloud.Text(file.Fields, "cacheControl"), "no-transform")
}

var fileHeaders = map[string]string{
	"Cache-Control":         "cacheControl",
	"Content-Disposition":   "contentDisposition",
	"Content-Encoding":      "contentEncoding",
	"Content-Language":      "contentLanguage",
	"X-Goog-Generation":     "generation",
	"X-Goog-Metageneration": "metageneration",
	"X-Goog-Storage-Class":  "storageClass",
}

func setFileHeaders(header http.Header, file cloud.File) {
	field := func(key string) string { return cloud.Text(file.Fields, key) }
	for name, key := range fileHeaders {
		if field(key) != "" {
			header.Set(name, field(key))
		}
	}
	custom := cloud.Child(file.Fields, "metadata")
	for key := range custom {
		header.Set("X-Goog-Meta-"+key, cloud.Text(custom, key)) // net/http drops a name that no header can have.
	}
	header.Set("Content-Type", cmp.Or(field("contentType"), cloud.DefaultContentType))
	header.Set("Etag", strconv.Quote(field("etag")))
	header.Set("X-Goog-Stored-Content-Length", field("size"))
	// Node's client demands the checksums once it is told the stored encoding.
	if field("crc32c") != "" {
		header.Set("X-Goog-Hash", "crc32c="+field("crc32c")+",md5="+field("md5Hash"))
		header.Set("X-Goog-Stored-Content-Encoding", cmp.Or(field("contentEncoding"), "identity"))
	}
	// An uploaded page must not run scripts with the console's origin.
	header.Set("Content-Security-Policy", "sandbox")
	header.Set("X-Content-Type-Options", "nosniff")
}
