package table

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/schema"
)

// decimalType is NUMERIC or BIGNUMERIC, with any parameters.
type decimalType struct {
	// scale counts the digits after the point, and wholeDigits those before it.
	scale, wholeDigits int
	// bytes is the size of the two's complement in which BigQuery holds the scaled value.
	bytes int
}

var decimalTypes = map[string]decimalType{
	"NUMERIC":    {scale: 9, wholeDigits: 29, bytes: 16},
	"BIGNUMERIC": {scale: 38, wholeDigits: 39, bytes: 32},
}

func powerOfTen(exponent int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil)
}

// unpack reads bytes as BigQuery does: a scaled integer in two's complement, low byte first.
// It returns any other value as text.
func (t decimalType) unpack(value any) (string, error) {
	packed, isBytes := value.([]byte)
	if !isBytes {
		return spell(value), nil
	}
	if len(packed) == 0 || len(packed) > t.bytes {
		return "", isNot(value, fmt.Sprintf("a decimal packed in 1 to %d bytes", t.bytes))
	}
	highFirst := slices.Clone(packed)
	slices.Reverse(highFirst)
	scaled := new(big.Int).SetBytes(highFirst)
	if highFirst[0] >= 0x80 {
		scaled.Sub(scaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(packed))))
	}
	return new(big.Rat).SetFrac(scaled, powerOfTen(t.scale)).FloatString(t.scale), nil
}

// decimalColumn rounds a number to a declared field's scale, and keeps every other digit.
type decimalColumn struct {
	of       decimalType
	scale    int
	halfEven bool
	// A value times unit must be whole, and lie from least to most.
	unit, least, most *big.Int
}

const roundHalfEven = "ROUND_HALF_EVEN"

func newDecimalColumn(f Field) *decimalColumn {
	of := decimalTypes[f.Type]
	d := &decimalColumn{of: of, scale: of.scale, halfEven: f.RoundingMode == roundHalfEven}
	digits := of.wholeDigits + of.scale
	if precision, isSet := f.Precision.value(); isSet && f.checkPrecision("") == nil {
		digits = precision
		d.scale, _ = f.Scale.value()
	}
	one := big.NewInt(1)
	d.unit = powerOfTen(d.scale)
	d.most = new(big.Int).Sub(powerOfTen(digits), one)
	d.least = new(big.Int).Neg(d.most)
	if limit := new(big.Int).Lsh(one, uint(8*of.bytes-1)); d.most.Cmp(limit) >= 0 {
		d.most.Sub(limit, one)
		d.least.Neg(limit)
	}
	return d
}

// convert returns a number if SQLite has one that is exact, and else the digits as text.
func (d *decimalColumn) convert(value any) (any, error) {
	text, err := d.of.unpack(value)
	if err != nil {
		return nil, err
	}
	exact, isDecimal := parseDecimal(strings.TrimSpace(text))
	if !isDecimal {
		return nil, isNot(value, "a decimal number")
	}
	scaled := d.round(exact)
	if scaled.Cmp(d.least) < 0 || scaled.Cmp(d.most) > 0 {
		return nil, fmt.Errorf("%.100s is out of range; the column holds up to %s", text, d.format(d.most))
	}
	digits := d.format(scaled)
	if number, err := toNumeric(digits); err == nil {
		return number, nil
	}
	return digits, nil
}

// parseDecimal refuses a number that exact arithmetic would take too long on.
func parseDecimal(text string) (*big.Rat, bool) {
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	if len(text) > schema.MaxNumberLength || len(strings.TrimLeft(exponent, "+-0")) > schema.MaxExponentDigits || !decimal.MatchString(text) {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

// round returns the nearest whole number to exact times unit.
func (d *decimalColumn) round(exact *big.Rat) *big.Int {
	scaled := new(big.Int).Mul(exact.Num(), d.unit)
	scaled, rest := scaled.QuoRem(scaled, exact.Denom(), new(big.Int))
	pastHalf := rest.Lsh(rest, 1).CmpAbs(exact.Denom())
	staysEven := d.halfEven && scaled.Bit(0) == 0
	if pastHalf > 0 || pastHalf == 0 && !staysEven {
		scaled.Add(scaled, big.NewInt(int64(exact.Sign())))
	}
	return scaled
}

// format writes a scaled value with no zeros at the end of its fraction.
func (d *decimalColumn) format(scaled *big.Int) string {
	exact := new(big.Rat).SetFrac(scaled, d.unit)
	digits, _ := exact.FloatPrec()
	return exact.FloatString(digits)
}
