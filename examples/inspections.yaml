# A catalog for inspection forms. Apply it with: counterfoil apply examples/inspections.yaml
#
# A record of this kind:
#   {"local_id":"I-1","occurred_at":"2026-03-01T09:00:00Z","site":"Dairy fridge","passed":true,"celsius":3.5}

kinds:
  inspection:
    schema:
      type: object
      required: [site, passed]
      properties:
        site: {type: string, minLength: 1}
        passed: {type: boolean}
        celsius: {type: number, minimum: -40, maximum: 60, title: Temperature in °C}
        remarks: {type: string, maxLength: 2000}

meters:
  inspections:
    source: inspection
    aggregate: count
    by: [site, passed]

  warmest-reading:
    source: inspection
    aggregate: max
    value: celsius
    by: [site]
