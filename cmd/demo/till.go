package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// mistypedReceipt is the one whose date someone types in.
const mistypedReceipt = 4

var shelves = []struct {
	id, name string
	cents    int
}{
	{"BRD-01", "Sourdough loaf", 420}, {"MLK-02", "Whole milk, 1 l", 135}, {"EGG-06", "Eggs, box of 6", 260},
	{"COF-25", "Coffee beans, 250 g", 790}, {"APL-10", "Apples, 1 kg", 310}, {"OIL-50", "Olive oil, 500 ml", 865},
	{"BUT-25", "Salted butter, 250 g", 295}, {"CHS-20", "Mature cheddar, 200 g", 380}, {"TOM-40", "Chopped tomatoes, 400 g", 95},
	{"PAS-50", "Spaghetti, 500 g", 145}, {"TEA-80", "Breakfast tea, 80 bags", 330}, {"HON-34", "Wildflower honey, 340 g", 610},
}

// paymentMethods has each as often as it is used.
var paymentMethods = []string{"card", "card", "card", "card", "card", "cash", "cash", "phone", "phone", "voucher"}

type receipt struct {
	LocalID    string `json:"local_id"`
	OccurredAt string `json:"occurred_at"`
	Total      string `json:"total"`
	Currency   string `json:"currency"`
	Payment    string `json:"payment_method"`
	Cashier    string `json:"cashier"`
	Lines      []line `json:"lines"`
}

type line struct {
	ProductID string `json:"product_id"`
	Name      string `json:"name"`
	Quantity  int    `json:"quantity"`
	UnitPrice string `json:"unit_price"`
}

type movement struct {
	LocalID    string `json:"local_id"`
	OccurredAt string `json:"occurred_at"`
	ProductID  string `json:"product_id"`
	Quantity   int    `json:"quantity"`
	Reason     string `json:"reason"`
}

// trade sells. One receipt is rejected and stays on the sync page, while those after it go through.
func (d *demo) trade(ctx context.Context, till *device) error {
	for n, dice := 1, newDice(5); ; n++ {
		if err := sell(ctx, till.box, dice, n); err != nil {
			return err
		}
		if err := d.pause(ctx, 3*time.Second); err != nil {
			return err
		}
	}
}

func sell(ctx context.Context, box *outbox.Outbox, dice *rand.Rand, n int) error {
	sale, movements := ringUp(dice, fmt.Sprintf("%04d", n), time.Now(), false)
	if n == mistypedReceipt {
		sale.OccurredAt = time.Now().Format("02/01/2006")
	}
	for _, taken := range movements {
		if err := box.Add(ctx, outbox.StockMovement, encode(taken)); err != nil {
			return err
		}
	}
	return box.Add(ctx, outbox.Sale, encode(sale))
}

// ringUp returns the receipt for a random basket, and a movement for each of its lines.
func ringUp(dice *rand.Rand, number string, at time.Time, isRefund bool) (sale receipt, movements []movement) {
	sale = receipt{LocalID: outbox.NewLocalID("R-" + number), OccurredAt: wire.FormatTime(at), Currency: "EUR"}
	sale.Payment, sale.Cashier = paymentMethods[dice.IntN(len(paymentMethods))], fmt.Sprintf("staff-%d", 1+dice.IntN(3))
	sign, reason, cents := 1, "sale", 0
	if isRefund {
		sign, reason = -1, "return"
	}
	for i, shelf := range dice.Perm(len(shelves))[:1+dice.IntN(4)] {
		product, quantity := shelves[shelf], sign*(1+dice.IntN(3))
		cents += quantity * product.cents
		sale.Lines = append(sale.Lines, line{product.id, product.name, quantity, money(product.cents)})
		movements = append(movements, movement{fmt.Sprintf("%s-%d", sale.LocalID, i+1), sale.OccurredAt, product.id, -quantity, reason})
	}
	sale.Total = money(cents)
	return sale, movements
}

func money(cents int) string {
	if cents < 0 {
		return "-" + money(-cents)
	}
	return fmt.Sprintf("%d.%02d", cents/100, cents%100)
}
