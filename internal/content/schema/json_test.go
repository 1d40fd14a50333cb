package schema

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func FuzzParseJSONAgreesWithTheStandardLibrary(f *testing.F) {
	for _, text := range []string{
		``, ` `, `12`, `-0.50e+3 `, `1 2`, `01`, `nul`, `null`, `[]`, `{}`, `[1,]`, `[}`, `{1:2}`, `{"a"}`, `{"a":}`, `{"a":1`, `]`, `"open`,
		`{"a":1,"a":[true,false,null,{"":"é"}]}`, `["\ud800","\ud83d\ude42\ud800x","\n\"\\"]`, `"\x"`, "\"\t\"",
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if _, err := measureJSON(text, MaxValues); err != nil {
			return
		}
		given := bytes.Clone(text)
		got, err := parseJSON(given, MaxValues)
		if (err == nil) != json.Valid(text) || !bytes.Equal(given, text) {
			t.Fatalf("%q: error %v, and the text is now %q", text, err, given)
		}
		var want any
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if err == nil && (decoder.Decode(&want) != nil || !cmp.Equal(want, got)) {
			t.Errorf("%q: %s", text, cmp.Diff(want, got))
		}
	})
}

func TestLimitsIgnoreWhatIsInStrings(t *testing.T) {
	for text, fits := range map[string]bool{
		`["a,b,c"]`: true, `["\",,,"]`: true, `["\\\",,,"]`: true, `[",,,`: true, `["\\",1]`: false, `["",1]`: false,
	} {
		if _, err := measureJSON([]byte(text), 2); (err == nil) != fits {
			t.Errorf("%s: %v", text, err)
		}
	}
}
