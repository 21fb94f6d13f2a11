inputs:
  order: object
checks:
  - id: shape
    schema:
      required: [placed, total, items]
      properties:
        placed: {type: string, format: date}
        total: {type: number}
        items:
          type: array
          minItems: 1
          items:
            required: [sku, qty, price]
            properties: {sku: {type: string}, qty: {type: integer}, price: {type: number}}
  - id: lines
    for_each: order.items
    as: line
    needs: [shape]
    checks:
      - expr: line.qty > 0
      - matches: '^[A-Z]{3}-\d+$'
        in: line.sku
  - id: total
    expr: order.items.map(line, line.qty * line.price).sum() == order.total
    needs: [shape]
