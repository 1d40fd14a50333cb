package standin

import (
	"regexp"
	"testing"

	"github.com/zclconf/go-cty/cty"
)

// complete returns what a resource named "orders" gets for one computed attribute.
func complete(typeName, attribute, seed string, prior cty.Value) string {
	schema := Block{"name": {Type: cty.String}, attribute: {Type: cty.String, Computed: true}}
	config := With(schema.Empty(), map[string]cty.Value{"name": cty.StringVal("orders")})
	r := Resource{
		Type: typeName, Schema: schema, Place: Place{Project: "shop", Region: "europe-west1"}, Seed: seed,
		Prior: prior, Planned: schema.Plan(config),
	}
	return Text(r.Complete(), attribute)
}

var noPrior = cty.NullVal(cty.DynamicPseudoType)

func TestAValueHasItsUsualForm(t *testing.T) {
	for _, each := range []struct{ typeName, attribute, want string }{
		{"google_cloud_run_v2_service", "id", `projects/shop/locations/europe-west1/services/orders`},
		{"google_cloud_run_v2_service", "uri", `https://orders-\d+-uc\.a\.run\.app`},
		{"google_cloudfunctions2_function", "url", `https://europe-west1-shop\.cloudfunctions\.net/orders`},
		{"google_compute_global_address", "id", `projects/shop/global/addresses/orders`},
		{"google_compute_global_address", "address", `198\.18\.\d+\.\d+`},
		{"google_logging_project_sink", "writer_identity", `serviceAccount:stand-in-\d+@shop\.iam\.gserviceaccount\.com`},
		{"google_sql_database_instance", "connection_name", `shop:europe-west1:orders`},
		{"github_repository", "html_url", `https://orders-\d+\.stand-in\.invalid`},
		{"cloudflare_api_token", "token", `stand-in-not-a-secret`},
	} {
		if got := complete(each.typeName, each.attribute, "01", noPrior); !regexp.MustCompile("^" + each.want + "$").MatchString(got) {
			t.Errorf("%s.%s is %q, want %s", each.typeName, each.attribute, got, each.want)
		}
	}
}

func TestAValueFollowsTheSeedAndSurvivesAnUpdate(t *testing.T) {
	uri := func(seed string, prior cty.Value) string {
		return complete("google_workstations_workstation", "uri", seed, prior)
	}
	first := uri("01", noPrior)
	if again := uri("01", noPrior); again != first {
		t.Errorf("the same seed gives %q and %q", first, again)
	}
	if other := uri("02", noPrior); other == first {
		t.Errorf("two seeds give %q", first)
	}
	if updated := uri("02", cty.ObjectVal(map[string]cty.Value{"uri": cty.StringVal(first)})); updated != first {
		t.Errorf("an update changes %q to %q", first, updated)
	}
}
