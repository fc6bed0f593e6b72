package ui

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

const (
	// MaxShownBytes is how much of a payload a page shows. Escaping can grow it
	// fivefold, and a page of them must still fit Lambda's 6 MB reply.
	MaxShownBytes = 2 << 10
	// maxIndentedBytes bounds what is indented, which can grow deep JSON two hundredfold.
	maxIndentedBytes = 16 << 10
	// MaxCellChars keeps the page of the largest receipt within Lambda's reply.
	MaxCellChars = 128
)

// Excerpt is as much of a JSON value or a text as a page shows.
type Excerpt struct {
	Text  string
	Whole string // The link to all of it, if Text is cut.
	Bytes int
}

// ExcerptOf is the start of a JSON value, indented. whole links to all of it.
func ExcerptOf(value []byte, whole string) Excerpt {
	shown := value
	var indented bytes.Buffer
	if len(value) <= maxIndentedBytes && json.Indent(&indented, value, "", "  ") == nil {
		shown = indented.Bytes()
	}
	if len(shown) <= MaxShownBytes {
		return Excerpt{Text: strings.ToValidUTF8(string(shown), "\uFFFD"), Bytes: len(value)}
	}
	return Excerpt{strings.ToValidUTF8(string(shown[:MaxShownBytes]), "") + "…", whole, len(value)}
}

// TextExcerpt is the first maxBytes of a text, ending with a whole line if one ends in the second half.
func TextExcerpt(text string, maxBytes int, whole string) Excerpt {
	if len(text) <= maxBytes {
		return Excerpt{Text: strings.ToValidUTF8(text, "\uFFFD"), Bytes: len(text)}
	}
	shown := text[:maxBytes]
	if end := strings.LastIndexByte(shown, '\n'); end > maxBytes/2 {
		shown = shown[:end+1]
	}
	return Excerpt{strings.ToValidUTF8(shown, "") + "…", whole, len(text)}
}

// FirstLine shortens text to its first line and to a number of characters, and marks any cut.
func FirstLine(chars int, text string) string {
	line, _, more := strings.Cut(strings.TrimSpace(text), "\n")
	if more {
		line = strings.TrimSpace(line) + " …"
	}
	return Cut(chars, line)
}

// Cut shortens text to a number of characters.
func Cut(chars int, text string) string {
	if utf8.RuneCountInString(text) <= chars {
		return text
	}
	return fmt.Sprintf("%.*s…", chars-1, text)
}

// Capitalize puts the first letter in upper case.
func Capitalize(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + text[size:]
}

// Sentence turns one of the service's messages into one for a page.
func Sentence(message string) string {
	if message == "" {
		return ""
	}
	return Capitalize(Cut(600, message)) + "."
}

// Count writes a whole number with its thousands apart.
func Count[N int | int64](n N) string { return groupThousands(strconv.FormatInt(int64(n), 10)) }

// Plural writes a number and its noun, such as "2 days".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Count(n) + " " + noun + "s"
}

// Span writes a length of time in its two largest units. It takes milliseconds,
// because two clocks can be further apart than a time.Duration holds.
func Span(millis int64) string {
	const second, minute, hour, day = 1000, 60_000, 3_600_000, 86_400_000
	two := func(large int64, largeUnit string, small int64, smallUnit string) string {
		text := Count(millis/large) + " " + largeUnit
		if rest := millis % large / small; rest > 0 {
			text += fmt.Sprintf(" %d %s", rest, smallUnit)
		}
		return text
	}
	switch {
	case millis < second:
		return fmt.Sprintf("%d ms", millis)
	case millis < minute:
		return fmt.Sprintf("%d.%d s", millis/second, millis%second/100)
	case millis < hour:
		return two(minute, "min", second, "s")
	case millis < day:
		return two(hour, "h", minute, "min")
	default:
		return two(day, "d", hour, "h")
	}
}

// MonthName turns 2026-03 into March 2026.
func MonthName(month string) string {
	t, _ := time.Parse(MonthLayout, month)
	return t.Format("January 2006")
}

// ShortTextOf is as much of TextOf as a cell of a table shows.
func ShortTextOf(value rawjson.Value) string { return Cut(MaxCellChars, TextOf(value)) }

// TextOf is all of a JSON value as it was written, and a string without its quotes.
func TextOf(value rawjson.Value) string {
	text := []byte(value)
	if value.Absent() {
		return ""
	} else if value.IsString() {
		text = value.Unquoted()
	}
	return strings.ToValidUTF8(string(text), "\uFFFD")
}
