package console

import (
	"errors"
	"io"
	"mime/multipart"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// upload streams each file of a form into a bucket. The folder comes before them.
func (c *console) upload(r request) (page, error) {
	if r.ContentLength > maxFormBytes {
		_, _ = io.Copy(io.Discard, r.Body) // A browser shows no reply until it has sent what is read.
		const tooLarge = "the console takes up to %s at once; upload more with gcloud or a client"
		return page{}, spec.Errorf(spec.InvalidArgument, tooLarge, size(maxFormBytes))
	}
	parts, err := r.MultipartReader()
	var folder []byte
	var count int64
	for err == nil {
		var part *multipart.Part
		part, err = parts.NextPart()
		switch {
		case err != nil:
		case part.FormName() == "folder":
			folder, err = io.ReadAll(part)
		case part.FileName() != "":
			if err := c.store(r, inFolder(string(folder), part.FileName()), part); err != nil {
				return page{}, err
			}
			count++
		}
	}
	if !errors.Is(err, io.EOF) {
		return page{}, spec.Errorf(spec.InvalidArgument, "the form cannot be read: %v", err)
	}
	return done(bucketURL(r.project, r.id), "uploaded", count), nil
}

func inFolder(folder, name string) string {
	folder = strings.Trim(strings.TrimSpace(folder), "/")
	if folder == "" {
		return name
	}
	return folder + "/" + name
}

func (c *console) store(r request, name string, part *multipart.Part) error {
	upload, err := c.Cloud.BeginUpload(r.Context(), cloud.UploadRequest{
		Name:   cloud.FileName{Bucket: r.id, Name: name},
		Fields: cloud.Object{"contentType": part.Header.Get("Content-Type")},
		Size:   cloud.UnknownSize,
	})
	if err != nil {
		return err
	}
	defer upload.Cancel()
	if _, err := upload.Receive(0, part); err != nil {
		return err
	}
	_, err = upload.Finish(r.Context(), cloud.Checksums{})
	return err
}
