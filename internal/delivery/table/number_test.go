package table_test

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func TestBytesInNumericColumnsAreScaledIntegers(t *testing.T) {
	f := start(t)
	f.useSchema(spec.SchemaProtobuf, `message Order { optional bytes small = 1; optional bytes big = 2; }`)
	f.exec(`CREATE TABLE orders (small NUMERIC(10, 2), big BIGNUMERIC)`)
	f.subscribe(spec.BigQuery{UseTopicSchema: true}, func(s *spec.Subscription) { s.MaxAttempts = 1 })
	for _, test := range []struct{ column, hex, stored, refusal string }{
		{"small", "00", "0", ""},
		{"small", "008c8647", "1.2", ""},
		{"small", "007479b8", "-1.2", ""},
		{"small", "00ca9a3b" + strings.Repeat("00", 12), "1", ""},
		{"small", "8000", "1.28e-07", ""},
		{"small", hex.EncodeToString([]byte("1")), "4.9e-08", ""},
		{"small", "ffffffffffffff7f", "", "at most 15 digits"},
		{"small", "", "", "1 to 16 bytes"},
		{"small", strings.Repeat("00", 17), "", "1 to 16 bytes"},
		{"big", "00000000a055d91731eb50e2a43f14bc00", "2.5", ""},
		{"big", "00000000409961e391b26bf0061a4e1eff", "-3", ""},
		{"big", strings.Repeat("00", 33), "", "1 to 32 bytes"},
	} {
		packed, err := hex.DecodeString(test.hex)
		f.check(nil, err)
		f.exec(`DELETE FROM orders`)
		ids := f.publish(text(fmt.Sprintf(`{%q:%q}`, test.column, base64.StdEncoding.EncodeToString(packed))))
		if test.refusal == "" {
			f.expect(`SELECT `+test.column+` FROM orders`, test.stored)
			continue
		}
		f.expect(`SELECT 1 FROM orders`)
		f.expectInTrace(ids[0], test.refusal)
	}
}
