package rawjson

import (
	"bytes"
	"encoding/json"
	"strings"
)

// deepest is the most levels of nesting that Compact checks.
const deepest = 5000

// Compact checks data and drops its whitespace. If there is none, the result is
// data itself. What is nested more than deepest levels is left out, unchecked, so
// that callers can reject that part alone with DeeperThan.
func Compact(data []byte) (Value, error) {
	if value, ok := compact(data); ok {
		return value, nil
	}
	data = blankDeepParts(data)
	if value, ok := compact(data); ok {
		return value, nil
	}
	return nil, json.Unmarshal(data, new(json.RawMessage)) // It says what is wrong, and where.
}

func blankDeepParts(data []byte) []byte {
	out := bytes.Clone(data)
	depth := 0
	for i := 0; i < len(data); {
		end, before := i+1, depth
		switch data[i] {
		case '"':
			end = stringEnd(data, i)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		for ; i < end; i++ {
			if min(before, depth) >= deepest {
				out[i] = ' '
			}
		}
	}
	return out
}

// compact does what json.Compact does, several times as fast and with no copy of
// compact input. Every uploaded byte passes through it. A fuzz test holds the two equal.
func compact(data []byte) (Value, bool) {
	s := scanner{in: data}
	if !s.value(0) || s.peek() != 0 || s.at < len(data) {
		return nil, false
	}
	if s.out == nil {
		return data, true
	}
	return append(s.out, data[s.copied:]...), true
}

// scanner checks JSON's grammar. Each method that returns a bool steps over one
// part of it, and reports whether that part was there.
type scanner struct {
	in     []byte
	at     int    // The next byte to read.
	out    []byte // in[:copied] without its whitespace, or nil until some is met.
	copied int
}

// peek steps over whitespace, and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	if s.at < len(s.in) && s.in[s.at] > ' ' {
		return s.in[s.at]
	}
	return s.peekPastSpace()
}

func (s *scanner) peekPastSpace() byte {
	from := s.at
	for s.at < len(s.in) && (s.in[s.at] == ' ' || s.in[s.at] == '\n' || s.in[s.at] == '\r' || s.in[s.at] == '\t') {
		s.at++
	}
	if s.at > from {
		if s.out == nil {
			s.out = make([]byte, 0, len(s.in))
		}
		s.out, s.copied = append(s.out, s.in[s.copied:from]...), s.at
	}
	if s.at == len(s.in) {
		return 0
	}
	return s.in[s.at]
}

// token steps over one byte of punctuation, and any whitespace before it.
func (s *scanner) token(b byte) bool {
	if s.peek() != b {
		return false
	}
	s.at++
	return true
}

// oneOf steps over the next byte if it is in set.
func (s *scanner) oneOf(set string) bool {
	if s.at == len(s.in) || strings.IndexByte(set, s.in[s.at]) < 0 {
		return false
	}
	s.at++
	return true
}

func (s *scanner) value(depth int) bool {
	switch s.peek() {
	case '"':
		return s.text()
	case '{':
		return depth < deepest && s.object(depth+1)
	case '[':
		return depth < deepest && s.array(depth+1)
	case 't':
		return s.word("true")
	case 'f':
		return s.word("false")
	case 'n':
		return s.word("null")
	default:
		return s.number()
	}
}

func (s *scanner) object(depth int) bool {
	s.at++
	if s.token('}') {
		return true
	}
	for s.peek() == '"' && s.text() && s.token(':') && s.value(depth) {
		if !s.token(',') {
			return s.token('}')
		}
	}
	return false
}

func (s *scanner) array(depth int) bool {
	s.at++
	if s.token(']') {
		return true
	}
	for s.value(depth) {
		if !s.token(',') {
			return s.token(']')
		}
	}
	return false
}

func (s *scanner) word(word string) bool {
	if !bytes.HasPrefix(s.in[s.at:], []byte(word)) {
		return false
	}
	s.at += len(word)
	return true
}

// text steps over a string. It does not check UTF-8, so that callers can reject one entry for that.
func (s *scanner) text() bool {
	s.at++
	for {
		in, at := s.in, s.at // Locals keep this loop, the hottest, in registers.
		for at < len(in) && in[at] >= ' ' && in[at] != '"' && in[at] != '\\' {
			at++
		}
		if at == len(in) || in[at] < ' ' {
			return false
		}
		s.at = at + 1
		if in[at] == '"' {
			return true
		}
		if !s.escape() {
			return false
		}
	}
}

// escape steps over what follows a backslash.
func (s *scanner) escape() bool {
	if !s.oneOf("u") {
		return s.oneOf(`"\/bfnrt`)
	}
	for range 4 {
		if !s.oneOf("0123456789abcdefABCDEF") {
			return false
		}
	}
	return true
}

func (s *scanner) number() bool {
	s.oneOf("-")
	if !s.oneOf("0") && !s.digits() {
		return false
	}
	if s.oneOf(".") && !s.digits() {
		return false
	}
	if s.oneOf("eE") {
		s.oneOf("+-")
		return s.digits()
	}
	return true
}

// digits steps over one or more.
func (s *scanner) digits() bool {
	from := s.at
	for s.at < len(s.in) && s.in[s.at] >= '0' && s.in[s.at] <= '9' {
		s.at++
	}
	return s.at > from
}
