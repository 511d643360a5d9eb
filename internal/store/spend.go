package store

import (
	"context"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// maxPoints is about as many as a chart can show.
const maxPoints = 240

// Point is all that had been spent by a time.
type Point struct {
	At    time.Time    `json:"at"`
	Spent domain.Money `json:"spentUsd"`
}

// curve sums up charges, oldest first. It thins out as it grows, and its last point is always exact.
type curve struct {
	points         []Point
	stride, inLast int // charges to a point
}

func (c *curve) add(at int64, doc string) error {
	charge, err := decode[domain.Charge](doc, nil)
	if err != nil || charge.Cost == 0 {
		return err
	}
	point := Point{time.UnixMicro(at).UTC(), charge.Cost}
	if n := len(c.points); n > 0 {
		point.Spent += c.points[n-1].Spent
	}
	if c.inLast++; len(c.points) > 0 && c.inLast <= c.stride {
		c.points[len(c.points)-1] = point
		return nil
	}
	if len(c.points) == maxPoints {
		for i := range maxPoints / 2 {
			c.points[i] = c.points[2*i+1]
		}
		c.points, c.stride = c.points[:maxPoints/2], 2*c.stride
	}
	c.points, c.inLast = append(c.points, point), 1
	return nil
}

// RunSpend returns a run's spend over time.
func (s *Store) RunSpend(ctx context.Context, runID string) ([]Point, error) {
	c := curve{points: []Point{}, stride: 1}
	rows, err := s.reads.RunCharges(ctx, runID)
	for i := 0; err == nil && i < len(rows); i++ {
		err = c.add(rows[i].CreatedAt, rows[i].Doc)
	}
	return c.points, err
}

// SpendSince returns the spend of a project, or of all, from a time on.
func (s *Store) SpendSince(ctx context.Context, project string, since time.Time) ([]Point, error) {
	c, params := curve{points: []Point{}, stride: 1}, sqlgen.ChargesSinceParams{Since: micros(since), Project: project, Most: 1000}
	for {
		rows, err := s.reads.ChargesSince(ctx, params)
		for i := 0; err == nil && i < len(rows); i++ {
			params.Since, params.AfterID, err = rows[i].CreatedAt, rows[i].ID, c.add(rows[i].CreatedAt, rows[i].Doc)
		}
		if err != nil || len(rows) < int(params.Most) {
			return c.points, err
		}
	}
}
