package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

const (
	// deviceLasts is how long a device stays signed in without being used.
	deviceLasts = 30 * 24 * time.Hour
	// seenEvery spares a write for each request.
	seenEvery = 10 * time.Minute
)

// Device is a browser that is signed in. Only a hash of its cookie is kept.
type Device struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"createdAt"`
	SeenAt    time.Time `json:"seenAt"`
	ExpiresAt time.Time `json:"expiresAt" doc:"Unless it is used before then."`
	Push      bool      `json:"push" doc:"It takes notifications."`
	Current   bool      `json:"current" doc:"It made this request."`

	Subscription Subscription `json:"-"`
}

// Subscription is where a device takes pushes, and the keys that they are encrypted to.
type Subscription struct{ Endpoint, Key, Auth string }

func deviceOf(row sqlgen.Device) Device {
	seen := time.UnixMicro(row.SeenAt).UTC()
	return Device{
		ID: row.ID, Name: row.Name, CreatedAt: time.UnixMicro(row.CreatedAt).UTC(), SeenAt: seen, ExpiresAt: seen.Add(deviceLasts),
		Push: row.PushEndpoint != "", Subscription: Subscription{row.PushEndpoint, row.PushKey, row.PushAuth},
	}
}

// Invite stores codes that each sign one device in, until a time. It also forgets all that has expired.
func (s *Store) Invite(ctx context.Context, now, until time.Time, codes ...string) error {
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		for _, code := range codes {
			if err := tx.q.AddInvitation(ctx, domain.Hash(code), micros(until)); err != nil {
				return err
			}
		}
		return errors.Join(tx.q.DeleteOldInvitations(ctx, micros(now)), tx.q.DeleteOldDevices(ctx, micros(now.Add(-deviceLasts))))
	})
}

// Admit uses a code up, and stores a device that is known by secret. It is not ok if the code is wrong, used or expired.
func (s *Store) Admit(ctx context.Context, code, name, secret string, now time.Time) (device Device, ok bool, err error) {
	err = s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		taken, err := tx.q.TakeInvitation(ctx, domain.Hash(code), micros(now))
		if err != nil || taken == 0 {
			return err
		}
		tx.topics = append(tx.topics, TopicDevices)
		return tx.q.AddDevice(ctx, sqlgen.AddDeviceParams{ID: NewID("v"), Hash: domain.Hash(secret), Name: s.redactor.String(name), Now: micros(now)})
	})
	if err != nil {
		return device, false, err
	}
	return s.Recognize(ctx, secret, now)
}

// Recognize returns the device with the secret, unless there is none or it has expired, and notes that it was used.
func (s *Store) Recognize(ctx context.Context, secret string, now time.Time) (device Device, ok bool, err error) {
	row, err := s.reads.DeviceByHash(ctx, domain.Hash(secret), micros(now.Add(-deviceLasts)))
	if errors.Is(err, sql.ErrNoRows) {
		return device, false, nil
	}
	if err == nil && row.SeenAt < micros(now.Add(-seenEvery)) {
		// A full disk must not sign the operator out.
		_ = s.Write(ctx, func(ctx context.Context, tx *Tx) error { return tx.q.SeeDevice(ctx, row.ID, micros(now)) })
		row.SeenAt = micros(now)
	}
	return deviceOf(row), err == nil, err
}

// Device returns one device.
func (s *Store) Device(ctx context.Context, id string) (Device, error) {
	row, err := s.reads.GetDevice(ctx, id)
	return deviceOf(row), missing(err, "device", id, "device list")
}

// Devices lists those that are signed in, oldest first.
func (s *Store) Devices(ctx context.Context, now time.Time) ([]Device, error) {
	rows, err := s.reads.ListDevices(ctx, micros(now.Add(-deviceLasts)))
	devices := make([]Device, len(rows))
	for i, row := range rows {
		devices[i] = deviceOf(row)
	}
	return devices, err
}

// RevokeDevice signs a device out, which ends its pushes too.
func (s *Store) RevokeDevice(ctx context.Context, id string, now time.Time) error {
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		if err := tx.Once(ctx, id, now); err != nil {
			return err
		}
		tx.topics = append(tx.topics, TopicDevices)
		deleted, err := tx.q.DeleteDevice(ctx, id)
		if err == nil && deleted == 0 {
			err = sql.ErrNoRows
		}
		return missing(err, "device", id, "device list")
	})
}

// Subscribe gives a device a subscription, and takes it from any other: a browser that signs in again is a new device.
// With no device, it only takes it away.
func (s *Store) Subscribe(ctx context.Context, deviceID string, to Subscription) error {
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		tx.topics = append(tx.topics, TopicDevices)
		if err := tx.q.DropSubscription(ctx, to.Endpoint); err != nil {
			return err
		}
		return tx.q.Subscribe(ctx, sqlgen.SubscribeParams{ID: deviceID, PushEndpoint: to.Endpoint, PushKey: to.Key, PushAuth: to.Auth})
	})
}
