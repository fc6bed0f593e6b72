package event

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// The words by which a RunFinished's status is judged. docs/api.md has the rule.
var (
	failureWords = strings.Fields(`fail fails failed failing failure failures err error errors errored erred
		timeout timeouted timedout expired deadlineexceeded crash crashed exception fatal fault faulted
		panic panicked broken dead died oom outofmemory rejected declined denied
		unsuccessful notsuccessful notsucceeded notcompleted nosuccess notok nok ko false`)
	cancellationWords = strings.Fields(`cancel cancelled canceled cancelling canceling cancellation cancelation
		abort aborted terminate terminated kill killed stop stopped halted interrupted revoked abandoned`)
	successWords = strings.Fields(`ok success succeeded successful completed recovered ignored handled`)
	// weakSuccessWords give way to a word for failure, as in done_with_errors.
	weakSuccessWords = strings.Fields(`succeed successfully complete done pass passed okay true`)
	// reassuringWords keep a status such as error_free or completed_with_errors from counting as a failure.
	reassuringWords = append([]string{"free"}, successWords...)
	negations       = strings.Fields(`no not non without`)
	// hedgingWords keep a status such as unable_to_complete or not_yet_done from counting as a success.
	hedgingWords = strings.Fields(`unable cannot never notyet partial partially partly invalid pending awaiting`)

	// These split timed_out, TIMED-OUT, TimedOut and IOError into two words each.
	capitalized = regexp.MustCompile(`[A-Z][a-z]`)
	word        = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
)

// maxStatusBytes bounds the work of judging a status. The rest of a longer one is not read.
const maxStatusBytes = 1 << 10

// OutcomeOf returns how a run ended, given the payload of its RunFinished. A run
// has succeeded if the payload does not say how it ended.
func OutcomeOf(payload rawjson.Value) wire.Status {
	status := payload.Get("status")
	outcome := outcomeOfStatus(status)
	if outcome == wire.Failed || outcome == wire.Cancelled {
		return outcome
	}
	for _, name := range []string{"success", "succeeded", "ok"} {
		if succeeded, given := payload.Get(name).Bool(); given && succeeded {
			return wire.Succeeded
		} else if given {
			return wire.Failed
		}
	}
	if isBlank(status) {
		return outcomeOfError(payload)
	}
	return outcome
}

func isBlank(v rawjson.Value) bool {
	return v.Absent() || v.IsString() && len(bytes.TrimSpace(v.Unquoted())) == 0
}

// outcomeOfError judges a payload that has no status.
func outcomeOfError(payload rawjson.Value) wire.Status {
	reason := payload.Get("error")
	if ErrorOf(payload) != nil || !reason.IsObject() && !isZero(reason) {
		return wire.Failed
	}
	if !reason.IsObject() {
		return wire.Succeeded
	}
	for _, member := range reason.Members() {
		if !isZero(member) {
			return wire.Failed
		}
	}
	// JavaScript writes an Error as {}, and Go writes an unset struct in the same way.
	return wire.Finished
}

// isZero reports whether a value is absent, false, 0 or empty.
func isZero(v rawjson.Value) bool {
	set, isBool := v.Bool()
	return v.IsEmpty() || isBlank(v) || isBool && !set
}

func outcomeOfStatus(status rawjson.Value) wire.Status {
	text := bytes.TrimSpace(status.Unquoted())
	switch {
	case string(status) == "false":
		return wire.Failed
	case isBlank(status), string(status) == "true", string(status) == "0":
		return wire.Succeeded
	}
	words := wordsOf(string(text[:min(len(text), maxStatusBytes)]))
	// The whole status is a term, so that its letter case and separators do not
	// matter. So is each word and each pair of words, as in Status.TIMED_OUT.
	terms := []string{strings.Join(words, "")}
	parts := slices.Clone(words)
	for i := 1; i < len(words); i++ {
		parts = append(parts, words[i-1]+words[i])
	}
	if !containsAny(words, reassuringWords) {
		terms = append(terms, parts...)
	}
	switch {
	case containsAny(terms, failureWords):
		return wire.Failed
	case containsAny(terms, cancellationWords):
		return wire.Cancelled
	case containsAny(words, hedgingWords):
		return wire.Finished
	case containsAny(words, successWords), containsAny(words, weakSuccessWords), containsAny(parts, failureWords), slices.ContainsFunc(parts, deniesFailure):
		return wire.Succeeded // A word for failure that gets here has a reassuring one beside it.
	default:
		return wire.Finished
	}
}

// deniesFailure reports whether a term is a negated word for failure, such as "noerror".
func deniesFailure(term string) bool {
	return slices.ContainsFunc(negations, func(negation string) bool {
		rest, negated := strings.CutPrefix(term, negation)
		return negated && slices.Contains(failureWords, rest)
	})
}

// wordsOf splits a status into words in lower case. A negation is joined to the
// word after it, so that no_error does not hold the word "error".
func wordsOf(status string) []string {
	var words []string
	for _, next := range word.FindAllString(capitalized.ReplaceAllString(status, " $0"), -1) {
		next = strings.ToLower(next)
		if last := len(words) - 1; last >= 0 && slices.Contains(negations, words[last]) {
			words[last] += next
		} else {
			words = append(words, next)
		}
	}
	return words
}

func containsAny(terms, wanted []string) bool {
	return slices.ContainsFunc(terms, func(term string) bool { return slices.Contains(wanted, term) })
}

// ErrorOf returns the JSON string in which a payload gives the reason for a
// failure, or nil: its error, the message of an error object, or its errorMessage.
func ErrorOf(payload rawjson.Value) rawjson.Value {
	reason := payload.Get("error")
	for _, text := range []rawjson.Value{reason, reason.Get("message"), reason.Get("Message"), payload.Get("errorMessage")} {
		if text.IsString() && string(text) != `""` {
			return text
		}
	}
	return nil
}
