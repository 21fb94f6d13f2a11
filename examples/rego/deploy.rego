package deploy

allow if input.environment == "staging"

allow := input.approvals >= 2 if input.environment == "production"
