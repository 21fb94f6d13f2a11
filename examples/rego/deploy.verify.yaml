inputs:
  environment: string
  approvals: integer
checks:
  - id: policy
    command: deploy-policy
    message: The policy does not allow this deployment
