package domain

import (
	"fmt"
	"math"
	"strconv"
)

// Money is an amount in micro-dollars. In JSON it is a number of dollars.
type Money int64

// Units of Money.
const (
	Cent   Money = 10_000
	Dollar Money = 1_000_000
)

// maxDollars keeps every amount exact in a float64, and sums far from overflow.
const maxDollars = 1e9

// ParseMoney reads a number of dollars, rounded to the nearest micro-dollar.
func ParseMoney(text string) (Money, error) {
	dollars, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(dollars) || math.Abs(dollars) > maxDollars {
		return 0, fmt.Errorf("%q is not an amount of dollars such as 5 or 0.50", text)
	}
	return Money(math.Round(dollars * float64(Dollar))), nil
}

// Dollars returns m as a number of dollars.
func (m Money) Dollars() float64 { return float64(m) / float64(Dollar) }

// String shows cents, or four decimals where cents would hide most of the amount.
func (m Money) String() string {
	if m%Cent != 0 && m < 10*Cent {
		return fmt.Sprintf("$%.4f", m.Dollars())
	}
	return fmt.Sprintf("$%.2f", m.Dollars())
}

// MarshalJSON writes m as a number of dollars.
func (m Money) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, m.Dollars(), 'f', -1, 64), nil
}

// UnmarshalJSON reads a number of dollars.
func (m *Money) UnmarshalJSON(data []byte) (err error) {
	*m, err = ParseMoney(string(data))
	return err
}

// FromDollars rounds an amount that a model has given. One beyond any budget stays beyond it.
func FromDollars(amount float64) Money {
	return Money(math.Round(max(-maxDollars, min(amount, maxDollars)) * float64(Dollar)))
}
