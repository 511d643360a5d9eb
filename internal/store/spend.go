package store

import (
	"context"
	"time"

	"agentos/internal/domain"
)

// maxPoints is about as many as a chart can show.
const maxPoints = 240

// Point is all that had been spent by a time.
type Point struct {
	At    time.Time    `json:"at"`
	Spent domain.Money `json:"spentUsd"`
}

// charge is the shape of a row of the queries for charges.
type charge = struct{ CreatedAt, Cost int64 }

// curve sums up charges, oldest first. It leaves out points beyond maxPoints, but never the last.
func curve[Row ~charge](rows []Row, err error) ([]Point, error) {
	points, stride := []Point{}, (len(rows)+maxPoints-1)/maxPoints
	var spent domain.Money
	for i, row := range rows {
		if spent += domain.Money(charge(row).Cost); (len(rows)-1-i)%stride == 0 {
			points = append(points, Point{time.UnixMicro(charge(row).CreatedAt).UTC(), spent})
		}
	}
	return points, err
}

// RunSpend returns a run's spend over time.
func (s *Store) RunSpend(ctx context.Context, runID string) ([]Point, error) {
	return curve(s.reads.RunCharges(ctx, runID))
}

// SpendSince returns the spend of a project, or of all, from a time on.
func (s *Store) SpendSince(ctx context.Context, project string, since time.Time) ([]Point, error) {
	return curve(s.reads.ChargesSince(ctx, micros(since), project))
}
