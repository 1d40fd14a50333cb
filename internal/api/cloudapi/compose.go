package cloudapi

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// composeRequest takes a generation as a string or as a number.
type composeRequest struct {
	Destination   object
	SourceObjects []struct {
		Name                string
		Generation          json.Number
		ObjectPreconditions struct{ IfGenerationMatch json.Number }
	}
	DeleteSourceObjects bool
}

// compose joins files, as gcloud does with the parts of a large upload. It copies them once the call has let go of the lock.
func (a *API) compose(c call) (any, error) {
	var given composeRequest
	body, _ := json.Marshal(c.body) // It came from JSON.
	if err := json.Unmarshal(body, &given); err != nil {
		return nil, spec.Errorf(spec.InvalidArgument, "the body must have a destination and a list of sourceObjects: %.300v", err)
	}
	var sources []cloud.ComposeSource
	for _, source := range given.SourceObjects {
		generation, generationErr := wholeNumber("generation", source.Generation.String())
		match, matchErr := wholeNumber("ifGenerationMatch", source.ObjectPreconditions.IfGenerationMatch.String())
		if err := cmp.Or(generationErr, matchErr); err != nil {
			return nil, err
		}
		conditions := cloud.Conditions{Generation: generation, GenerationMatch: match}
		sources = append(sources, cloud.ComposeSource{Name: source.Name, Conditions: conditions})
	}
	// gcloud sends an md5Hash that is not that of the whole.
	c.body = cloud.Merge(cloud.Merge(object{}, given.Destination), object{"md5Hash": nil, "crc32c": nil})
	request, err := c.uploadRequest("")
	request.Name.Name = c.variable("object")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply, err := c.showFile(a.Cloud.Compose(r.Context(), request, sources))
		if err == nil && given.DeleteSourceObjects {
			err = a.deleteSources(r.Context(), request.Name, sources)
		}
		respond(w, r, reply, err)
	}), err
}

// deleteSources spares the composed file, which may have been a source. A source may be named twice.
func (a *API) deleteSources(ctx context.Context, composed cloud.FileName, sources []cloud.ComposeSource) error {
	for _, source := range sources {
		if source.Name == composed.Name {
			continue
		}
		err := a.Cloud.DeleteFile(ctx, cloud.FileName{Bucket: composed.Bucket, Name: source.Name}, source.Conditions)
		if err != nil && !spec.HasCode(err, spec.NotFound) {
			return err
		}
	}
	return nil
}
