package console

import (
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func mappingsURL(project string) string { return projectURL(project) + "/mappings" }

func (c *console) mappings(r request) (page, error) {
	if r.posted() {
		_, err := c.Service.Unmap(r.Context(), r.project, wire.Unmap{From: r.Form.Get("from")})
		if spec.HasCode(err, spec.NotFound) {
			return done(mappingsURL(r.project), "gone"), nil
		}
		return done(mappingsURL(r.project), "deleted"), err
	}
	all, err := c.Service.Mappings(r.Context(), r.project, wire.Empty{})
	mappings, pager := paged(r, all.Mappings, rowsPerPage)
	data := map[string]any{"Mappings": mappings, "Pager": pager}
	return page{template: "mappings", Title: "Mappings", Section: "mappings", Data: data}, err
}

// createMapping also takes the short form on a held subscription's page, and then leads back there.
func (c *console) createMapping(r request) (page, error) {
	query := r.URL.Query()
	mapping := wire.Mapping{From: query.Get("from")}
	f := form{Title: "Create mapping", Back: mappingsURL(r.project), Submit: "Map", section: "mappings"}
	if held := query.Get("subscription"); held != "" {
		f.Back = subscriptionURL(spec.Name{Project: r.project, ID: held})
	}
	f.Groups = []group{{Fields: []*field{
		textField("from", "From", &mapping.From).hint("The name of a Cloud Run service or a function, or a URL prefix."),
		textField("to", "To", &mapping.To).placeholder("http://127.0.0.1:8080").hint("Where its handler listens."),
	}}}
	return f.serve(r, func(a actor) (page, error) {
		_, err := a.Service.Map(r.Context(), r.project, mapping)
		return done(f.Back, "saved"), err
	})
}
