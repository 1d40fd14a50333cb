package cloudapi_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
)

// sample is one value in Avro's JSON, in protobuf's, in a table's own, and as the table must return it.
type sample struct{ avro, protobuf, json, cell any }

// kind is one type in Avro, in protobuf and in BigQuery.
type kind struct {
	avro any
	// branch names the type in an Avro union.
	branch, protobuf string
	column           map[string]any
	draw             func() sample
}

// generator makes random types. It collects the protobuf messages that they need.
type generator struct {
	*rand.Rand
	names    int
	messages []string
}

func (g *generator) name() string {
	g.names++
	return fmt.Sprint("N", g.names)
}

func (g *generator) text() string {
	return []string{"", "007", "1.50", "null", `a "b" \ <c>`, "서울\n", "\x00"}[g.IntN(7)]
}

func (g *generator) scalar() kind {
	plain := func(avro, protobuf, column string, draw func() sample) kind {
		return kind{avro, avro, protobuf, map[string]any{"type": column}, draw}
	}
	alike := func(value, cell any) sample { return sample{value, value, value, cell} }
	switch g.IntN(9) {
	case 0:
		return plain("string", "string", "STRING", func() sample {
			text := g.text()
			return alike(text, text)
		})
	case 1:
		return plain("long", "sint64", "INTEGER", func() sample {
			number := int64(g.Uint64()) >> g.IntN(64)
			return alike(number, fmt.Sprint(number))
		})
	case 2:
		return plain("double", "double", "FLOAT", func() sample {
			number := g.NormFloat64() * 1e6
			return alike(number, strconv.FormatFloat(number, 'f', -1, 64))
		})
	case 3:
		return plain("boolean", "bool", "BOOLEAN", func() sample {
			truth := g.IntN(2) == 0
			return alike(truth, fmt.Sprint(truth))
		})
	case 4:
		return plain("bytes", "bytes", "BYTES", func() sample {
			char := byte(g.Uint32())
			encoded := base64.StdEncoding.EncodeToString([]byte{char})
			return sample{string(rune(char)), encoded, encoded, encoded}
		})
	case 5:
		return plain("string", "string", "BIGNUMERIC", func() sample {
			digits := fmt.Sprintf("%d.%d1", g.Int64()>>g.IntN(64), g.Uint64()>>g.IntN(64))
			return alike(digits, digits)
		})
	case 6:
		return plain("string", "string", "JSON", func() sample {
			document := toJSON([]any{g.text(), []any{1, g.text()}, map[string]any{g.text(): nil}}[g.IntN(3)])
			return alike(document, document)
		})
	case 7:
		k := plain("long", "int64", "TIMESTAMP", func() sample {
			at := time.UnixMicro(g.Int64N(1<<54) - 1<<53).UTC()
			return sample{at.UnixMicro(), at.UnixMicro(), at.Format(time.RFC3339Nano), at.Format("2006-01-02T15:04:05.000000Z")}
		})
		k.avro = map[string]any{"type": "long", "logicalType": "timestamp-micros"}
		return k
	}
	symbols := []string{"S", "M", "L"}
	k := plain(g.name(), "Size", "INTEGER", func() sample {
		at := g.IntN(len(symbols))
		return sample{symbols[at], symbols[at], at, fmt.Sprint(at)}
	})
	k.avro = map[string]any{"type": "enum", "name": k.branch, "symbols": symbols}
	return k
}

func optionalOf(g *generator, of kind) kind {
	return kind{[]any{"null", of.avro}, "", "optional " + of.protobuf, of.column, func() sample {
		if g.IntN(3) == 0 {
			return sample{}
		}
		value := of.draw()
		value.avro = map[string]any{of.branch: value.avro}
		return value
	}}
}

func requiredOf(_ *generator, of kind) kind {
	of.protobuf = "required " + of.protobuf
	of.column["mode"] = "REQUIRED"
	return of
}

func arrayOf(g *generator, of kind) kind {
	of.column["mode"] = "REPEATED"
	return kind{map[string]any{"type": "array", "items": of.avro}, "", "repeated " + of.protobuf, of.column, func() sample {
		avro, protobuf, own, cells := []any{}, []any{}, []any{}, []any{}
		for range g.IntN(3) {
			item := of.draw()
			avro, protobuf, own, cells = append(avro, item.avro), append(protobuf, item.protobuf), append(own, item.json), append(cells, item.cell)
		}
		return sample{avro, protobuf, own, cells}
	}}
}

func mapOf(g *generator, of kind) kind {
	of.column["name"] = "value"
	column := map[string]any{"type": "RECORD", "mode": "REPEATED", "fields": []any{map[string]any{"name": "key", "type": "STRING"}, of.column}}
	return kind{map[string]any{"type": "map", "values": of.avro}, "", "map<string, " + of.protobuf + ">", column, func() sample {
		avro, protobuf, own, cells := map[string]any{}, map[string]any{}, []any{}, []any{}
		for i := range g.IntN(3) {
			key, entry := fmt.Sprint(i, g.text()), of.draw()
			avro[key], protobuf[key] = entry.avro, entry.protobuf
			own, cells = append(own, map[string]any{"key": key, "value": entry.json}), append(cells, []any{key, entry.cell})
		}
		return sample{avro, protobuf, own, cells}
	}}
}

// record also returns the body of its protobuf message.
func (g *generator) record(depth int) (_ kind, body string) {
	var members []kind
	var avroFields, columns []any
	for i := range 1 + g.IntN(4) {
		member := g.scalar()
		if depth > 0 && g.IntN(2) == 0 {
			var inner string
			member, inner = g.record(depth - 1)
			g.messages = append(g.messages, "message "+member.protobuf+" {"+inner+"}")
		}
		member = []func(*generator, kind) kind{optionalOf, requiredOf, arrayOf, mapOf}[g.IntN(4)](g, member)
		member.column["name"] = fmt.Sprint("f", i)
		members, columns = append(members, member), append(columns, member.column)
		avroFields = append(avroFields, map[string]any{"name": member.column["name"], "type": member.avro})
		body += fmt.Sprintf("%s f%d = %d; ", member.protobuf, i, i+1)
	}
	name := g.name()
	avro := map[string]any{"type": "record", "name": name, "fields": avroFields}
	return kind{avro, name, name, map[string]any{"type": "RECORD", "fields": columns}, func() sample {
		avro, protobuf, own, cells := map[string]any{}, map[string]any{}, map[string]any{}, []any{}
		for i, member := range members {
			name, value := fmt.Sprint("f", i), member.draw()
			avro[name], protobuf[name], own[name], cells = value.avro, value.protobuf, value.json, append(cells, value.cell)
		}
		return sample{avro, protobuf, own, cells}
	}}, body
}

func toJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func TestEveryEncodingGivesTheSameRow(t *testing.T) {
	s := startSales(t)
	for seed := range uint64(40) {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		row, body := g.record(3)
		var avro, protobuf, own []string
		var rows []any
		for range 4 {
			value := row.draw()
			avro, protobuf, own = append(avro, toJSON(value.avro)), append(protobuf, toJSON(value.protobuf)), append(own, toJSON(value.json))
			rows = append(rows, value.cell)
		}
		columns := toJSON(row.column["fields"])
		try := func(name, definition, settings string, messages []string) {
			p := s.declare(fmt.Sprint(name, seed), definition, columns[1:len(columns)-1], "")
			p.subscribe(200, settings)
			p.expectRows(toJSON(rows), messages...)
		}
		try("avro", toJSON(row.avro), byTopic, avro)
		try("protobuf", `syntax = "proto2"; message Row { enum Size { S = 0; M = 1; L = 2; } `+strings.Join(g.messages, " ")+body+"}", byTopic, protobuf)
		try("json", "", byTable, own)
		if t.Failed() {
			t.Fatalf("the seed is %d, and the columns are %s", seed, columns)
		}
	}
}
