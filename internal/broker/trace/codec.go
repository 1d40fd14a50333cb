package trace

import (
	"encoding/binary"
	"hash/crc32"
)

// A file of events is a run of frames. Numbers are varints, and texts have their length first.
//
//	frame  length(4) CRC-32(4) events
//	event  kind, owner, from, count, time since the last event's, until, attempt, facts
//	facts  0 for none, the number of earlier ones in the frame, or the next number and the facts
//	       (they go on with the publisher if they have one, and those of an Ended event with its Former)
const frameHeader = 8

// The flags of facts.
const withheldFlag, publisherFlag = 1, 2

func (f *Facts) texts() [15]*string {
	return [...]*string{
		&f.Alias, (*string)(&f.Filter.Language), &f.Filter.Expression, &f.Status, &f.Reply, &f.Error,
		&f.Bucket, &f.File, &f.Table, &f.Topic.Project, &f.Topic.ID, &f.MessageID, &f.Subscription, &f.Fault, (*string)(&f.Effect),
	}
}

func appendText(buffer []byte, text string) []byte {
	return append(binary.AppendUvarint(buffer, uint64(len(text))), text...)
}

// quotes reports whether the event may hold a part of a message. A dropped message's
// alias does not, being a number that the broker made.
func (e *Event) quotes() bool {
	f := e.Facts
	return f != nil && (f.Reply != "" || f.Error != "" || (e.Kind == Published && f.Alias != ""))
}

// frameWriter builds one frame.
type frameWriter struct {
	buffer  []byte
	at      int64
	numbers map[*Facts]uint64
}

func newFrameWriter() *frameWriter {
	return &frameWriter{buffer: make([]byte, frameHeader), numbers: map[*Facts]uint64{nil: 0}}
}

// add leaves out what may quote a message, unless the owner's messages are stored in plaintext.
func (w *frameWriter) add(e *Event, plaintext func(owner uint64) bool) {
	w.buffer = appendText(w.buffer, string(e.Kind))
	number, known := w.numbers[e.Facts]
	if !known {
		number = uint64(len(w.numbers))
		w.numbers[e.Facts] = number
	}
	for _, n := range [...]int64{int64(e.Owner), int64(e.From), int64(e.To - e.From), e.At - w.at, e.Until, int64(e.Attempt), int64(number)} {
		w.buffer = binary.AppendVarint(w.buffer, n)
	}
	w.at = e.At
	if known {
		return
	}
	facts := *e.Facts
	flags := int64(0)
	if e.quotes() && !plaintext(e.Owner) {
		facts = facts.Sealed()
		if e.Kind == Published {
			facts.Alias = ""
		}
	}
	if facts.Hidden || facts.Withheld {
		flags |= withheldFlag
	}
	if facts.Publisher != "" {
		flags |= publisherFlag
	}
	w.buffer = binary.AppendVarint(binary.AppendVarint(w.buffer, facts.Bytes), flags)
	for _, text := range facts.texts() {
		w.buffer = appendText(w.buffer, *text)
	}
	if facts.Publisher != "" {
		w.buffer = appendText(w.buffer, facts.Publisher)
	}
	if e.Kind == Ended {
		w.addFormer(facts.Former)
	}
}

func (f *Former) texts() [3]*string {
	return [...]*string{&f.Name.Project, &f.Name.ID, (*string)(&f.Type)}
}

func (w *frameWriter) addFormer(former *Former) {
	w.buffer = binary.AppendVarint(w.buffer, int64(former.TopicID))
	for _, text := range former.texts() {
		w.buffer = appendText(w.buffer, *text)
	}
}

func (w *frameWriter) finish() []byte {
	binary.BigEndian.PutUint32(w.buffer, uint32(len(w.buffer)-frameHeader))
	binary.BigEndian.PutUint32(w.buffer[4:], crc32.ChecksumIEEE(w.buffer[frameHeader:]))
	return w.buffer
}

// readFrames visits the events up to the first frame that is torn, and returns where that starts.
func readFrames(data []byte, visit func(Event)) (whole int) {
	kinds := map[string]Kind{}
	for rest := data; len(rest) >= frameHeader; rest = data[whole:] {
		length := int(binary.BigEndian.Uint32(rest))
		if length <= 0 || length > len(rest)-frameHeader || crc32.ChecksumIEEE(rest[frameHeader:][:length]) != binary.BigEndian.Uint32(rest[4:]) {
			break
		}
		r := frameReader(rest[frameHeader:][:length])
		facts := []*Facts{nil}
		at := int64(0)
		for len(r) > 0 {
			name := r.text()
			if _, known := kinds[string(name)]; !known {
				kinds[string(name)] = Kind(name)
			}
			e := Event{Kind: kinds[string(name)], Owner: uint64(r.number()), From: uint64(r.number())}
			e.To = e.From + uint64(r.number())
			e.At = at + r.number()
			e.Until = r.number()
			e.Attempt = int32(r.number())
			number := min(uint64(r.number()), uint64(len(facts)))
			if number == uint64(len(facts)) {
				facts = append(facts, r.facts(e.Kind))
			}
			e.Facts = facts[number]
			at = e.At
			visit(e)
		}
		whole += frameHeader + length
	}
	return whole
}

// frameReader reads zeros once it meets something that is not a number or a text.
type frameReader []byte

func (r *frameReader) number() int64 {
	n, width := binary.Varint(*r)
	if width <= 0 {
		n, width = 0, len(*r)
	}
	*r = (*r)[width:]
	return n
}

func (r *frameReader) text() (text []byte) {
	length, width := binary.Uvarint(*r)
	if width <= 0 || length > uint64(len(*r)-width) {
		*r = nil
		return nil
	}
	text, *r = (*r)[width:][:length], (*r)[width:][length:]
	return text
}

func (r *frameReader) facts(kind Kind) *Facts {
	f := &Facts{Bytes: r.number()}
	flags := r.number()
	f.Withheld = flags&withheldFlag != 0
	for _, text := range f.texts() {
		*text = string(r.text())
	}
	if flags&publisherFlag != 0 {
		f.Publisher = string(r.text())
	}
	if kind == Ended {
		f.Former = r.former()
	}
	return f
}

func (r *frameReader) former() *Former {
	former := &Former{TopicID: uint64(r.number())}
	for _, text := range former.texts() {
		*text = string(r.text())
	}
	return former
}
