# A catalog for a shop. Apply it with: counterfoil apply examples/shop.yaml

kinds:
  # A schema on a built-in kind adds to its rules. What is sold leaves the shop,
  # so this one refuses a sale with a positive quantity.
  stock-movement:
    schema:
      if:
        properties: {reason: {const: sale}}
      then:
        properties: {quantity: {type: number, maximum: 0}}

  # What is in a till's drawer at closing time.
  cash-count:
    schema:
      type: object
      required: [till, counted, currency]
      properties:
        till: {type: string}
        counted: {type: number, minimum: 0}
        currency: {type: string}

# Sums of money are grouped by currency, so that euros and dollars stay apart.
meters:
  # For a trading day that ends at four in the morning:
  #   counterfoil meter takings-by-payment --window day --tz Europe/Paris --day-start 04:00
  takings-by-payment:
    source: sale
    aggregate: sum
    value: total
    by: [payment_method, currency]

  # Send a staff number as the cashier, and no name: do not group by personal data.
  takings-by-cashier:
    source: sale
    aggregate: sum
    value: total
    by: [cashier, currency]

  takings-by-product:
    source: sale
    each: lines
    aggregate: sum
    value: lines.quantity
    times: lines.unit_price
    by: [lines.product_id, currency]

  # With no first date, the sum is the stock at the end of the last:
  #   counterfoil meter stock-by-product --to 2026-03-31
  stock-by-product:
    source: stock-movement
    aggregate: sum
    value: quantity
    by: [product_id, branch]
