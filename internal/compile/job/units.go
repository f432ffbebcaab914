package job

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/api/resource"

	"trainc.dev/trainc/internal/scheduler/slurm"
)

// Duration is a wall time. Zero means unset.
type Duration time.Duration

// Unlimited is the time of a job that requests no limit.
const Unlimited Duration = math.MaxInt64

const day = 24 * time.Hour

var timeUnits = map[string]time.Duration{
	"s": time.Second, "sec": time.Second, "second": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute,
	"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
	"d": day, "day": day,
	"w": 7 * day, "week": 7 * day,
}

// ParseDuration reads "90m", "1d 12h", "2 hours" or any of Slurm's time formats.
func ParseDuration(text string) (Duration, error) {
	if limit, err := slurm.ParseTime(text); err == nil {
		if limit == 0 {
			return Unlimited, nil
		}
		return Duration(limit), nil
	}
	var total float64
	for rest := text; rest != ""; {
		amount, unit, tail, ok := cutAmount(rest)
		if unit = strings.ToLower(unit); len(unit) > 2 {
			unit = strings.TrimSuffix(unit, "s")
		}
		if !ok || timeUnits[unit] == 0 {
			return 0, errors.New("its units are s, m, h, d and w")
		}
		number, _ := strconv.ParseFloat(amount, 64)
		total, rest = total+number*float64(timeUnits[unit]), tail
	}
	if total < float64(time.Second) || total > float64(3650*day) {
		return 0, errors.New("a time must be between a second and ten years")
	}
	return Duration(total), nil
}

// cutAmount splits "1.5 GiB..." after its first number and unit.
func cutAmount(text string) (amount, unit, rest string, ok bool) {
	rest = strings.TrimLeft(text, "0123456789.")
	amount = text[:len(text)-len(rest)]
	_, err := strconv.ParseFloat(amount, 64)
	text = strings.TrimSpace(rest)
	rest = strings.TrimLeftFunc(text, unicode.IsLetter)
	return amount, text[:len(text)-len(rest)], strings.TrimSpace(rest), err == nil
}

// IsLimited reports whether d is set and finite.
func (d Duration) IsLimited() bool { return d != 0 && d != Unlimited }

// Seconds returns d in seconds, rounded up.
func (d Duration) Seconds() int64 { return int64(math.Ceil(time.Duration(d).Seconds())) }

// UnmarshalJSON reads a time.
func (d *Duration) UnmarshalJSON(data []byte) error { return parseJSON(data, d, ParseDuration) }

// Size is an amount of memory or storage. Zero means unset.
type Size struct{ resource.Quantity }

// NewSize returns a Size in binary units.
func NewSize(n int64) Size { return Size{*resource.NewQuantity(n, resource.BinarySI)} }

// minUnitlessSize is more mebibytes than any node has, so a number this large can only be bytes.
const minUnitlessSize = 1 << 26

// ParseSize reads a Kubernetes quantity, also as "200 GiB" or "200gb".
func ParseSize(text string) (Size, error) {
	amount, unit, rest, ok := cutAmount(text)
	if number, err := strconv.ParseInt(text, 10, 64); err == nil && number >= minUnitlessSize {
		return NewSize(number), nil
	}
	switch {
	case ok && rest == "" && unit == "":
		return Size{}, errors.New("a bare number is bytes to Kubernetes and mebibytes to Slurm")
	case unit == "m":
		return Size{}, errors.New(`to Kubernetes, "m" is a thousandth of a byte`)
	}
	suffix, known := sizeUnits[strings.TrimSuffix(strings.ToLower(unit), "b")]
	quantity, err := resource.ParseQuantity(amount + suffix)
	if !known || rest != "" || err != nil {
		return Size{}, errors.New("its units are Mi, Gi and Ti, or M, G and T")
	}
	if quantity.CmpInt64(1<<20) < 0 || quantity.CmpInt64(1<<50) > 0 {
		return Size{}, errors.New("a size must be between 1Mi and 1024Ti")
	}
	return Size{*resource.NewQuantity(quantity.Value(), quantity.Format)}, nil
}

var sizeUnits = map[string]string{"k": "k", "ki": "Ki", "m": "M", "mi": "Mi", "g": "G", "gi": "Gi", "t": "T", "ti": "Ti"}

// The methods of a Quantity take a pointer, which would hide it from fmt.
func (s Size) String() string { return s.Quantity.String() }

// UnmarshalJSON reads a size, or the number 0.
func (s *Size) UnmarshalJSON(data []byte) error {
	if string(data) == "0" {
		return nil
	}
	return parseJSON(data, s, ParseSize)
}

// CPUs counts hardware threads in thousandths. Zero means unset.
type CPUs int64

// OneCPU is one hardware thread.
const OneCPU CPUs = 1000

// Quantity returns c as a Kubernetes quantity.
func (c CPUs) Quantity() *resource.Quantity {
	return resource.NewMilliQuantity(int64(c), resource.DecimalSI)
}

func (c CPUs) String() string { return fmt.Sprint(float64(c) / float64(OneCPU)) }

// UnmarshalJSON reads a number or a Kubernetes quantity.
func (c *CPUs) UnmarshalJSON(data []byte) error {
	return parseJSON(data, c, func(text string) (CPUs, error) {
		quantity, err := resource.ParseQuantity(text)
		return CPUs(quantity.MilliValue()), err
	})
}

func parseJSON[T any](data []byte, into *T, parse func(string) (T, error)) error {
	var text Scalar
	err := text.UnmarshalJSON(data)
	if err == nil {
		*into, err = parse(string(text))
	}
	return err
}
