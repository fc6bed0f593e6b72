package ui

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"
	"unicode"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
)

const (
	// maxCSVBytes fits Lambda's 6 MB reply in base64.
	maxCSVBytes = 4 << 20
	// byteOrderMark makes Excel read a CSV file as UTF-8.
	byteOrderMark = "\uFEFF"
	// maxNamePartChars keeps a file's name within what file systems take.
	maxNamePartChars = 40
	csvSuffix        = ".csv"
)

// Download describes a CSV file. Its route is its page's path plus ".csv", and
// takes the page's parameters, so that the page's form can ask for either.
type Download struct {
	// NameParts say what the file holds: the account first, then the subject and the period.
	NameParts []string
	// TooLarge says what to do if the file is over maxCSVBytes.
	TooLarge string
	// Partial means that rows are known to be missing, which the name then says. It may be set while the file is written.
	Partial bool
}

// SendCSV sends all of a file or none of it, because a bill that is cut short looks whole.
func (v *Visit) SendCSV(file *Download, write func(io.Writer) error) error {
	body := &boundedBuffer{full: apierr.TooLarge("this file is over %d MB; %s", maxCSVBytes>>20, file.TooLarge)}
	body.data.WriteString(byteOrderMark)
	if err := write(body); err != nil {
		return err
	}
	v.W.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.name()}))
	v.Send(http.StatusOK, "text/csv; charset=utf-8", body.data.Bytes())
	return nil
}

// pageAddress is the request's own address or, for a download, that of the page that offers it.
func (v *Visit) pageAddress() string {
	return AddressWith(strings.TrimSuffix(v.R.URL.Path, csvSuffix), v.Params)
}

// refusesDownloadsForm reports whether err refuses the values with which a
// download was asked for. Its page refuses them too, and says why beside the form.
func (v *Visit) refusesDownloadsForm(err error) bool {
	refusal, refused := errors.AsType[*apierr.Error](err)
	admitted := v.token != ""
	return refused && admitted && refusal.Status == http.StatusBadRequest && strings.HasSuffix(v.R.URL.Path, csvSuffix)
}

// name joins the words of the name's parts with hyphens.
func (d *Download) name() string {
	var words []string
	for _, part := range d.NameParts {
		words = append(words, strings.FieldsFunc(Cut(maxNamePartChars, part), func(r rune) bool {
			return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark)
		})...)
	}
	if d.Partial {
		words = append(words, "partial")
	}
	return strings.Join(words, "-") + csvSuffix
}

// PeriodName names a range of days or months in a file's name. Either end may be open.
func PeriodName(from, to string) string {
	switch {
	case from == to:
		return from
	case from == "":
		return "to " + to
	case to == "":
		return "from " + from
	default:
		return from + " to " + to
	}
}

// boundedBuffer refuses the write that would take it past maxCSVBytes.
type boundedBuffer struct {
	data bytes.Buffer
	full error
}

func (b *boundedBuffer) Write(more []byte) (int, error) {
	if b.data.Len()+len(more) > maxCSVBytes {
		return 0, b.full
	}
	return b.data.Write(more)
}
