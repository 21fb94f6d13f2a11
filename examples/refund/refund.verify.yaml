description: The agent's refund is well formed, and within what it may grant alone.
inputs:
  reply: string # what the model wrote
  paid: number  # what the customer paid, from your own records
checks:
  - id: request
    json: true
    in: reply
    code_fence: true
    as: refund
    checks:
      - id: shape
        schema: refund.schema.json
      - id: within-payment
        expr: refund.amount <= paid
        needs: [shape]
        message: A refund cannot be more than the payment
      - id: approved
        when: refund.amount > 200
        expr: has(refund.approved_by)
        needs: [shape]
        message: A refund of over 200 needs approval
      - id: no-promises
        excludes: [guarantee, always]
        in: reason
        ignore_case: true
        whole_words: true
        needs: [shape]
        severity: warning
