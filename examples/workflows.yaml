# Meters for workflow runs. Apply them with: counterfoil apply examples/workflows.yaml

meters:
  # Billing by tokens. An event is dated by its arrival, so a period that has ended becomes
  # final, and erasing a run leaves the bill as it was. For a period that starts on the 17th:
  #   counterfoil meter tokens --from 2026-03-17 --to 2026-04-16 --all-accounts --csv
  tokens:
    source: event
    where: {type: NodeFinished, payload.nodeType: llm}
    aggregate: sum
    value: payload.tokens
    by: [payload.model]
    time: received

  # Which step fails most?
  step-failures:
    source: event
    where: {type: NodeFailed}
    aggregate: count
    by: [payload.nodeId]

  # How long do steps take? The outboxes' recorders add durationMs to a step's end.
  step-milliseconds:
    source: event
    where: {type: [NodeFinished, NodeFailed]}
    aggregate: percentiles
    value: payload.durationMs
    by: [payload.nodeId]

  run-outcomes:
    source: run
    aggregate: count
    by: [workflowId, status]

  # Any number in a payload can be added up, here one in the output of two steps.
  payments:
    source: event
    where: {type: NodeFinished, payload.nodeId: [Payment, pay]}
    aggregate: sum
    value: payload.output.paymentamount
