package store

import (
	"context"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// TopicTroubles is signalled when an account is closed or opened.
const TopicTroubles = "troubles"

// Troubles returns the provider accounts that are on record as closed, by account. Some may have passed their time.
func (s *Store) Troubles(ctx context.Context) (map[string]domain.AccountTrouble, error) {
	return troubles(ctx, s.reads)
}

// Troubles is Store.Troubles.
func (tx *Tx) Troubles(ctx context.Context) (map[string]domain.AccountTrouble, error) {
	return troubles(ctx, tx.q)
}

func troubles(ctx context.Context, q *sqlgen.Queries) (map[string]domain.AccountTrouble, error) {
	all, err := decodeAll[domain.AccountTrouble](q.Troubles(ctx))
	byAccount := make(map[string]domain.AccountTrouble, len(all))
	for _, trouble := range all {
		byAccount[trouble.Account] = trouble
	}
	return byAccount, err
}

// CloseAccount records a trouble, unless the account is closed for longer already or waits for the operator. item, if
// not nil, asks the operator to mend it. So however many attempts meet one trouble, on whatever node, only the first one's item is kept.
func (s *Store) CloseAccount(ctx context.Context, trouble domain.AccountTrouble, item *domain.InboxItem) error {
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		before, err := tx.lockTrouble(ctx, trouble.Account, item)
		if err != nil || before.ItemID != "" || item == nil && !trouble.Until.After(before.Until) {
			return err
		}
		if item != nil {
			trouble.ItemID = item.ID
			if err := tx.putLooseItem(ctx, *item, item.CreatedAt, item.Question.Question); err != nil {
				return err
			}
		}
		doc, err := s.encode(trouble)
		if err != nil {
			return err
		}
		tx.topics = append(tx.topics, TopicTroubles, TopicWork)
		return tx.q.PutTrouble(ctx, trouble.Account, doc)
	})
}

// OpenAccount ends a trouble, unless another has replaced it. Its inbox item, if it has one, gets the answer or, with none, is closed.
func (s *Store) OpenAccount(ctx context.Context, trouble domain.AccountTrouble, answer *domain.Answer, now time.Time) error {
	var item *domain.InboxItem
	if trouble.ItemID != "" {
		stored, err := s.InboxItem(ctx, trouble.ItemID)
		if err != nil {
			return err
		}
		item = &stored
	}
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		current, err := tx.lockTrouble(ctx, trouble.Account, item)
		if err != nil || current.ItemID != trouble.ItemID || !current.Until.Equal(trouble.Until) {
			return err
		}
		if item != nil {
			text := "the account's key has been replaced"
			if item.Status, item.Answer, item.SettledAt = domain.ItemClosed, answer, now; answer != nil {
				item.Status, text = domain.ItemAnswered, answer.By+" answered: "+answer.Option
			}
			if err := tx.putLooseItem(ctx, *item, now, text); err != nil {
				return err
			}
		}
		tx.topics = append(tx.topics, TopicTroubles, TopicWork)
		return tx.q.DeleteTrouble(ctx, trouble.Account)
	})
}

// lockTrouble locks the item's run, if there is an item, and then the account.
func (tx *Tx) lockTrouble(ctx context.Context, account string, item *domain.InboxItem) (trouble domain.AccountTrouble, err error) {
	if item != nil {
		if _, err := tx.q.LockRun(ctx, item.RunID); err != nil {
			return trouble, err
		}
	}
	if err := tx.lock(ctx, "account:"+account); err != nil {
		return trouble, err
	}
	all, err := tx.Troubles(ctx)
	return all[account], err
}

// putLooseItem files an item under the run that met the trouble first. Its ordinal is below zero, which keeps
// it out of that run's state: it does not hold the run up, and outlives it.
func (tx *Tx) putLooseItem(ctx context.Context, item domain.InboxItem, now time.Time, text string) error {
	doc, err := tx.store.encode(item)
	if err != nil {
		return err
	}
	at := micros(item.CreatedAt)
	if err := tx.q.PutInboxItem(ctx, sqlgen.PutInboxItemParams{ID: item.ID, RunID: item.RunID, Ordinal: -at, Status: string(item.Status), CreatedAt: at, Doc: doc}); err != nil {
		return err
	}
	return tx.Append(ctx, item.RunID, domain.Note{Type: domain.EventInbox, At: now, Text: text, Data: item})
}
