package summary

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

// Rule names a reason to flag a run for review.
type Rule string

// The rules.
const (
	TooManySteps   Rule = "too_many_steps"
	HighFailure    Rule = "high_failure_share"
	RepeatedNode   Rule = "repeated_node"
	InhumanPace    Rule = "inhuman_pace"
	DeniedTarget   Rule = "denied_target"
	AfterFinish    Rule = "events_after_finish"
	ClockBackwards Rule = "clock_backwards"
)

var allRules = []Rule{TooManySteps, HighFailure, RepeatedNode, InhumanPace, DeniedTarget, AfterFinish, ClockBackwards}

// Rules is a deployment's review settings. A number left at zero has its default.
type Rules struct {
	Off                 []Rule
	MaxSteps            whole
	MaxFailedShare      float64
	FailedShareMinSteps whole
	MaxNodeRepeats      whole
	MaxStepsPerSecond   float64
	PaceMinSteps        whole
	MaxClockFallSeconds whole
	DenyTargets         []string
}

// whole is an integer that may be spelled 500.0, as some tools write every number.
type whole int

func (w *whole) UnmarshalJSON(data []byte) error {
	n, ok := rawjson.Value(data).Whole()
	if *w = whole(n); !ok {
		return errors.New("not a whole number")
	}
	return nil
}

// setting is one member of the rules' JSON.
type setting struct {
	name  string
	into  any
	takes string
}

func (r *Rules) settings() []setting {
	const wholeNumber, number = "a whole number, such as 500", "a number, such as 0.5"
	return []setting{
		{"off", &r.Off, `a list of rules, such as ["inhuman_pace"]`},
		{"maxSteps", &r.MaxSteps, wholeNumber},
		{"maxFailedShare", &r.MaxFailedShare, number},
		{"failedShareMinSteps", &r.FailedShareMinSteps, wholeNumber},
		{"maxNodeRepeats", &r.MaxNodeRepeats, wholeNumber},
		{"maxStepsPerSecond", &r.MaxStepsPerSecond, number},
		{"paceMinSteps", &r.PaceMinSteps, wholeNumber},
		{"maxClockFallSeconds", &r.MaxClockFallSeconds, wholeNumber},
		{"denyTargets", &r.DenyTargets, `a list of texts, such as ["evil.example"]`},
	}
}

// read takes the members of an object. A misspelled, repeated or null one is an
// error, since a rule would otherwise be off with nobody told.
func (r *Rules) read(object rawjson.Value) error {
	settings := r.settings()
	var names, seen []string
	for _, s := range settings {
		names = append(names, s.name)
	}
	for key, value := range object.Members() {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, string(key.Unquoted())) })
		switch {
		case i < 0:
			return fmt.Errorf("there is no setting %.100s; there are %s", []byte(key), strings.Join(names, ", "))
		case slices.Contains(seen, names[i]):
			return fmt.Errorf("%s is given twice", names[i])
		case value.Absent() || json.Unmarshal(value, settings[i].into) != nil:
			return fmt.Errorf("%s cannot be %.100s; it takes %s, or leave it out for the default", names[i], []byte(value), settings[i].takes)
		}
		seen = append(seen, names[i])
	}
	return nil
}

func (w whole) or(fallback int) int { return cmp.Or(int(w), fallback) }

// ParseRules reads settings from a JSON object.
func ParseRules(data []byte) (Rules, error) {
	var r Rules
	if data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF"))); len(data) == 0 {
		return r, errors.New("review rules: there is no text; write {} for the defaults")
	}
	object, err := rawjson.Compact(data)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n"))
		return r, fmt.Errorf("review rules must be one JSON object in UTF-8: line %d: %w", line, err)
	}
	if !object.IsObject() {
		return r, fmt.Errorf(`review rules must be one JSON object, such as {"maxSteps":500}, and not %.40s`, data)
	}
	if err := r.read(object); err != nil {
		return r, fmt.Errorf("review rules: %w", err)
	}
	for _, rule := range r.Off {
		if !slices.Contains(allRules, rule) {
			return r, fmt.Errorf("review rules: off names %q, which is not one of %q", rule, allRules)
		}
	}
	if min(r.MaxSteps, r.FailedShareMinSteps, r.MaxNodeRepeats, r.PaceMinSteps, r.MaxClockFallSeconds) < 0 ||
		min(r.MaxFailedShare, r.MaxStepsPerSecond) < 0 || r.MaxFailedShare > 1 {
		return r, fmt.Errorf("review rules: no threshold may be negative, and maxFailedShare is a fraction up to 1, in %s", data)
	}
	if slices.ContainsFunc(r.DenyTargets, func(denied string) bool { return strings.TrimSpace(denied) == "" }) {
		return r, fmt.Errorf("review rules: denyTargets %q has an empty entry, which would match every target", r.DenyTargets)
	}
	return r, nil
}

// denies matches anywhere in a target, in either case, so that "evil.example"
// covers its URLs, subdomains and addresses.
func (r Rules) denies(target string) bool {
	target = strings.ToLower(target)
	return slices.ContainsFunc(r.DenyTargets, func(denied string) bool {
		return strings.Contains(target, strings.ToLower(strings.TrimSpace(denied)))
	})
}
