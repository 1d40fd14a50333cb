package cloudapi

import (
	"cmp"
	"strconv"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const objectsPath = "/b/{bucket}/o"

func (a *API) routeObjects(r routes) {
	const one = objectsPath + "/{object:.+}"
	r.add("GET", objectsPath+"{slash:/?}", a.listObjects)
	r.add("GET HEAD", one, onFile(func(c call, name cloud.FileName, conditions cloud.Conditions) (any, error) {
		if c.query("alt") == "media" {
			return a.download(name, conditions), nil
		}
		return c.showFile(a.Cloud.File(c.Context(), name, conditions))
	}))
	r.add("PATCH PUT", one, onFile(func(c call, name cloud.FileName, conditions cloud.Conditions) (any, error) {
		return c.showFile(a.Cloud.UpdateFile(c.Context(), name, conditions, c.update()))
	}))
	r.add("POST", one+"/compose", a.compose)
	r.add("DELETE", one, onFile(func(c call, name cloud.FileName, conditions cloud.Conditions) (any, error) {
		return nil, a.Cloud.DeleteFile(c.Context(), name, conditions)
	}))
}

// onFile returns a handler of the file that a call names.
func onFile(handle func(call, cloud.FileName, cloud.Conditions) (any, error)) handler {
	return func(c call) (any, error) {
		conditions, err := c.conditions()
		if err != nil {
			return nil, err
		}
		return handle(c, cloud.FileName{Bucket: c.variable("bucket"), Name: c.variable("object")}, conditions)
	}
}

// conditions reads the JSON API's parameters, and the headers that mean the same for /BUCKET/FILE.
func (c call) conditions() (conditions cloud.Conditions, err error) {
	read := func(parameter, header string) *int64 {
		number, numberErr := wholeNumber(parameter, cmp.Or(c.query(parameter), c.Header.Get(header)))
		err = cmp.Or(err, numberErr)
		return number
	}
	conditions = cloud.Conditions{
		Generation:             read("generation", ""),
		GenerationMatch:        read("ifGenerationMatch", "X-Goog-If-Generation-Match"),
		GenerationNotMatch:     read("ifGenerationNotMatch", ""),
		MetagenerationMatch:    read("ifMetagenerationMatch", "X-Goog-If-Metageneration-Match"),
		MetagenerationNotMatch: read("ifMetagenerationNotMatch", ""),
	}
	return conditions, err
}

// wholeNumber returns nil for no text.
func wholeNumber(field, text string) (*int64, error) {
	if text == "" {
		return nil, nil
	}
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil || number < 0 {
		return nil, spec.Invalid(field, "is %.100q; it must be a whole number, and not negative", text)
	}
	return &number, nil
}

// origin returns the emulator's address as the caller knows it.
func (c call) origin() string {
	if c.TLS != nil {
		return "https://" + c.Host
	}
	return "http://" + c.Host
}

// showFile adds a file's links to the result of a call.
func (c call) showFile(file cloud.File, err error) (object, error) {
	if err != nil {
		return nil, err
	}
	return file.Show(c.origin()), nil
}
