package transform_test

import (
	"strings"
	"testing"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// A second argument leaves the text to goja.
func FuzzJSONParseAgreesWithGojas(f *testing.F) {
	for _, text := range []string{
		` `, `-0`, `[1e400,-1e400,1e-400,0.1,9007199254740993,1.0]`, `01`, `1 2`, `nul`, `null`, `[1,]`, `[}`, `{1:2}`, `{"a"}`, `{"a":}`, `{"a":1`, `]`, `"open`,
		`{"b":1,"2":[true,false,null,{"":"é"}],"b":{},"1":[],"__proto__":{"x":1},"trap":2}`, `["\ud800","\ud83d\ude42","\n\"\\"]`, `"\x"`, "\"\t\"",
		`{"a long name with an é in it":"a long value with an é in it"}`, "\ufeff{}", strings.Repeat("[", 200) + strings.Repeat("]", 200),
	} {
		f.Add(text)
	}
	engine, compare := newEngine(f), function(`
		Object.defineProperty(Object.prototype, "trap", {set() { throw "a setter ran" }});
		const same = (a, b) => typeof a != "object" || a === null ? Object.is(a, b) && new Set([a]).has(b) :
			Object.getPrototypeOf(a) === Object.getPrototypeOf(b) && "" + Object.keys(a) === "" + Object.keys(b) && Object.keys(a).every(k => same(a[k], b[k]));
		const [ours, theirs] = [[], [undefined]].map(more => { try { return [JSON.parse(m.data, ...more)] } catch (e) { return "" + e } });
		if (!same(ours, theirs)) throw JSON.stringify([ours, theirs]);
		return m`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, _, err := applyOne(t.Context(), engine, compare, spec.Message{Data: []byte(text)}); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	})
}

func TestJSONParseKeepsTheRestOfItsContract(t *testing.T) {
	got, _, err := applyOne(t.Context(), newEngine(t), function(`
		m.data = [JSON.parse.name, JSON.parse.length, Object.keys(JSON).length, JSON.parse(12), JSON.parse("[1]", (k, v) => k ? v + 1 : v)].join();
		return m`), order())
	if want := "parse,2,0,12,2"; string(got.Data) != want || err != nil {
		t.Errorf("got %q and %v, want %q", got.Data, err, want)
	}
}
