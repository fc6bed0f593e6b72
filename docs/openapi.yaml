openapi: 3.0.3
info:
  title: Counterfoil
  version: "1"
  description: |
    Stores run events and records exactly once, however often and in whatever order they are sent.
    api.md explains the rules, and tokens.md which role may do what. Later versions may add fields to any reply.

    In a request, `null` means absent, `1.0` is a whole number, and the content type is ignored.
    A body may be gzipped, whatever its Content-Encoding says. Times in replies are in UTC, with three decimals.

    A query parameter is a 400 if the route does not take it, if it is given two different values, or if
    `from` is after `to`. An empty value, and a name that begins with `_`, are ignored. A time in a query is a
    UTC date, a DeviceTime, or `0` for the beginning. Numbers from 1,000 to under 10^11, which are probably
    seconds or a date such as 20260301, are refused, and so is 20260301093000.

    For a web origin that the deployment allows, every /v1 path answers a preflight with 204 and no token, which
    a browser may keep for two hours. Replies expose Counterfoil-Owner, Retry-After and X-Request-Id. Cookies are
    never allowed. An origin is a scheme, a host in ASCII and perhaps a port, such as capacitor://localhost.

    On AWS the gateway decodes a path before the service sees it, and drops what follows a %3F.
  license: {name: Apache-2.0}
security:
  - token: []

paths:
  /v1/runs/events:batchAppend:
    post:
      operationId: appendEvents
      summary: Upload run events
      tags: [Uploads]
      parameters: &upload
        - $ref: "#/components/parameters/partial"
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/branch"
      requestBody: &events
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [events]
              properties:
                events: {type: array, maxItems: 200, items: {$ref: "#/components/schemas/NewEvent"}}
                marks: {$ref: "#/components/schemas/Marks"}
      responses: &acknowledged
        "200": {$ref: "#/components/responses/Acknowledgment"}
        "409": {$ref: "#/components/responses/Acknowledgment"}
        "422": {$ref: "#/components/responses/Acknowledgment"}
        "503":
          description: An acknowledgment with entries to retry, or a request that failed as a whole.
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Acknowledgment"
                  - $ref: "#/components/schemas/Error"
        4XX: {$ref: "#/components/responses/Error"}

  /v1/runs/events:import:
    post:
      operationId: importEvents
      summary: Load run events from another system
      description: For admins. An event that first arrives here is in no usage by month received, and sends no webhook.
      tags: [Uploads]
      parameters: *upload
      requestBody: *events
      responses: *acknowledged

  /v1/runs:check:
    post:
      operationId: checkRuns
      summary: Find lost tails and wholly missing runs
      tags: [Uploads]
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/account"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [runs]
              properties:
                runs:
                  type: array
                  maxItems: 200
                  items:
                    type: object
                    required: [runId, lastSeq]
                    properties:
                      runId: {$ref: "#/components/schemas/RunId"}
                      lastSeq: {$ref: "#/components/schemas/Seq"}
                marks: {$ref: "#/components/schemas/Marks"}
      responses:
        "200":
          description: What the service lacks. Runs that lack nothing are left out.
          content:
            application/json:
              schema:
                type: object
                required: [gaps, mark, history, time]
                properties:
                  gaps: {$ref: "#/components/schemas/Gaps"}
                  mark: {$ref: "#/components/schemas/Mark"}
                  history: {$ref: "#/components/schemas/History"}
                  time: {$ref: "#/components/schemas/ServiceTime"}
                  damaged:
                    description: Runs that could not be checked, because their stored data cannot be read.
                    type: array
                    items: {$ref: "#/components/schemas/RunId"}
        default: {$ref: "#/components/responses/Error"}

  /v1/whoami:
    get:
      operationId: whoAmI
      summary: Ask whose rows this token uploads
      tags: [Uploads]
      parameters:
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/branch"
      responses:
        "200":
          description: The token's holder.
          content:
            application/json:
              schema:
                type: object
                required: [account, branch, sub, role, owner]
                properties:
                  account: {type: string}
                  branch: {type: string}
                  sub: {type: string}
                  role: {type: string, enum: [device, owner, admin]}
                  owner: {type: string, description: The value of the Counterfoil-Owner header for this account and branch.}
        default: {$ref: "#/components/responses/Error"}

  /v1/sales:push:
    post:
      operationId: pushSales
      summary: Upload receipts
      description: A bare sale has no marks. A field of that name is the till's own.
      tags: [Tills]
      parameters: *upload
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - type: object
                  required: [sales]
                  properties:
                    sales: {type: array, maxItems: 200, items: {$ref: "#/components/schemas/Sale"}}
                    marks: {$ref: "#/components/schemas/Marks"}
                - $ref: "#/components/schemas/Sale"
      responses: *acknowledged

  /v1/records:push:
    post:
      operationId: pushRecords
      summary: Upload records of any kind
      description: A kind that is not declared is a 404 with the code unknown_kind.
      tags: [Records]
      parameters:
        - $ref: "#/components/parameters/kind"
        - $ref: "#/components/parameters/partial"
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/branch"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [records]
              properties:
                records:
                  type: array
                  maxItems: 200
                  items:
                    type: object
                    required: [local_id, occurred_at]
                    additionalProperties: true
                    properties:
                      local_id: {$ref: "#/components/schemas/LocalId"}
                      occurred_at: {$ref: "#/components/schemas/DeviceTime"}
                marks: {$ref: "#/components/schemas/Marks"}
      responses: *acknowledged

  /v1/stock-movements:push:
    post:
      operationId: pushMovements
      summary: Upload stock movements
      tags: [Tills]
      parameters: *upload
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [movements]
              properties:
                movements: {type: array, maxItems: 200, items: {$ref: "#/components/schemas/Movement"}}
                marks: {$ref: "#/components/schemas/Marks"}
      responses: *acknowledged

  /v1/runs:
    get:
      operationId: listRuns
      summary: List runs, latest start first
      tags: [Reads]
      parameters:
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - {name: status, in: query, schema: {$ref: "#/components/schemas/Status"}}
        - {name: workflowId, in: query, schema: {type: string}}
        - {name: from, in: query, description: The earliest start. A time or a UTC date., schema: {type: string}}
        - {name: to, in: query, description: The latest start. A date includes its whole day., schema: {type: string}}
      responses:
        "200":
          description: A page of summaries.
          content:
            application/json:
              schema:
                type: object
                required: [runs]
                properties:
                  runs: {type: array, items: {$ref: "#/components/schemas/Summary"}}
                  nextCursor: {type: string}
                  damaged:
                    description: Runs of this page whose summaries cannot be read until a rebuild.
                    type: array
                    items: {$ref: "#/components/schemas/RunId"}
        default: {$ref: "#/components/responses/Error"}

  /v1/runs/{runId}:
    parameters:
      - $ref: "#/components/parameters/runId"
      - $ref: "#/components/parameters/account"
    get:
      operationId: showRun
      summary: Read a run's summary
      description: A 404 until the run is derived.
      tags: [Reads]
      responses:
        "200":
          description: The summary.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Summary"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: eraseRun
      summary: Erase a run's payloads
      tags: [Administration]
      responses:
        "204": {description: No read shows the payloads any more.}
        default: {$ref: "#/components/responses/Error"}

  /v1/runs/{runId}/events:
    get:
      operationId: listEvents
      summary: List a run's events in seq order
      description: An event is listed as soon as it is acknowledged, archived or not.
      tags: [Reads]
      parameters:
        - $ref: "#/components/parameters/runId"
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/arrivals"
        - {name: fromSeq, in: query, schema: {$ref: "#/components/schemas/Seq"}}
      responses:
        "200":
          description: A page of events.
          content:
            application/json:
              schema:
                type: object
                required: [events]
                properties:
                  events: {type: array, items: {$ref: "#/components/schemas/Event"}}
                  nextCursor: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /v1/usage:
    get:
      operationId: usage
      summary: Read an account's usage by month
      tags: [Reads]
      parameters:
        - $ref: "#/components/parameters/account"
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 1000}}
        - $ref: "#/components/parameters/cursor"
        - {name: basis, in: query, schema: {type: string, enum: [occurred, received], default: occurred}}
        - {name: from, in: query, schema: {$ref: "#/components/schemas/Month"}}
        - {name: to, in: query, schema: {$ref: "#/components/schemas/Month"}}
      responses:
        "200":
          description: Months with usage, oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [months]
                properties:
                  months:
                    type: array
                    items:
                      type: object
                      required: [month, runs, events, steps]
                      properties:
                        month: {$ref: "#/components/schemas/Month"}
                        runs: {$ref: "#/components/schemas/Count"}
                        events: {$ref: "#/components/schemas/Count"}
                        steps: {$ref: "#/components/schemas/Count"}
                        final: {type: boolean, description: Only with basis=received. A final month never changes.}
                  nextCursor: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /v1/accounts/usage:
    get:
      operationId: accountsUsage
      summary: Read every account's usage in one month received
      tags: [Reads]
      parameters:
        - {name: month, in: query, required: true, schema: {$ref: "#/components/schemas/Month"}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: Accounts with usage in that month.
          content:
            application/json:
              schema:
                type: object
                required: [accounts, final]
                properties:
                  accounts:
                    type: array
                    items:
                      type: object
                      required: [account, runs, events, steps]
                      properties:
                        account: {type: string}
                        runs: {$ref: "#/components/schemas/Count"}
                        events: {$ref: "#/components/schemas/Count"}
                        steps: {$ref: "#/components/schemas/Count"}
                  final: {type: boolean}
                  nextCursor: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /v1/accounts/{account}:
    delete:
      operationId: eraseAccount
      summary: Erase every run and till record that an account has now
      tags: [Administration]
      parameters:
        - name: account
          in: path
          required: true
          description: For a name that a path cannot carry, give "-" here and the name in the query.
          schema: {type: string}
        - $ref: "#/components/parameters/account"
      responses:
        "202":
          description: The erasure is recorded and has begun. The janitor finishes it.
          content:
            application/json:
              schema:
                type: object
                required: [account, status]
                properties:
                  account: {type: string}
                  status: {type: string, enum: [erasing]}
        default: {$ref: "#/components/responses/Error"}

  /v1/export/settled:
    get:
      operationId: showSettled
      summary: Read the latest time that an export may give as until
      tags: [Export]
      responses:
        "200":
          description: Nothing more can turn up with an earlier arrival time. It is in 1970 until the janitor's first pass.
          content:
            application/json:
              schema:
                type: object
                required: [settled]
                properties:
                  settled: {$ref: "#/components/schemas/Time"}
        default: {$ref: "#/components/responses/Error"}

  /v1/export/changes:
    get:
      operationId: exportChanges
      summary: Read which of an account's arrivals were voided, erased or expired since a time
      tags: [Export]
      parameters:
        - $ref: "#/components/parameters/account"
        - {name: kind, in: query, required: true, description: "`event`, or a kind of record.", schema: {type: string}}
        - {name: since, in: query, description: The `settled` of an earlier reply., schema: {type: string}}
        - {name: mark, in: query, description: The `mark` of an earlier reply., schema: {type: string}}
        - $ref: "#/components/parameters/longLimit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {$ref: "#/components/responses/Changes"}
        default: {$ref: "#/components/responses/Error"}

  /v1/accounts/export/changes:
    get:
      operationId: exportAllChanges
      summary: Read which arrivals of any account were voided, erased or expired since a time
      tags: [Export]
      parameters:
        - {name: kind, in: query, required: true, description: "`event`, or a kind of record.", schema: {type: string}}
        - {name: since, in: query, description: The `settled` of an earlier reply., schema: {type: string}}
        - {name: mark, in: query, description: The `mark` of an earlier reply., schema: {type: string}}
        - $ref: "#/components/parameters/longLimit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {$ref: "#/components/responses/Changes"}
        default: {$ref: "#/components/responses/Error"}

  /v1/export/events:
    get:
      operationId: exportEvents
      summary: Read an account's events by arrival
      tags: [Export]
      parameters:
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/longLimit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {$ref: "#/components/responses/ExportedEvents"}
        default: {$ref: "#/components/responses/Error"}

  /v1/export/sales:
    get:
      operationId: exportSales
      summary: Read the sales of every branch by arrival
      tags: [Export]
      parameters: &exportRecords
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/onlyBranch"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/longLimit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {$ref: "#/components/responses/ExportedRecords"}
        default: {$ref: "#/components/responses/Error"}

  /v1/export/stock-movements:
    get:
      operationId: exportMovements
      summary: Read the stock movements of every branch by arrival
      tags: [Export]
      parameters: *exportRecords
      responses:
        "200": {$ref: "#/components/responses/ExportedRecords"}
        default: {$ref: "#/components/responses/Error"}

  /v1/export/records:
    get:
      operationId: exportRecords
      summary: Read the records of one kind, of every branch, by arrival
      tags: [Export]
      parameters:
        - $ref: "#/components/parameters/kind"
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/onlyBranch"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/longLimit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {$ref: "#/components/responses/ExportedRecords"}
        default: {$ref: "#/components/responses/Error"}

  /v1/accounts/export/records:
    get:
      operationId: exportAllRecords
      summary: Read every account's records of one kind by arrival
      tags: [Export]
      parameters:
        - $ref: "#/components/parameters/kind"
        - $ref: "#/components/parameters/onlyBranch"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/longLimit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {$ref: "#/components/responses/ExportedRecords"}
        default: {$ref: "#/components/responses/Error"}

  /v1/accounts/export/events:
    get:
      operationId: exportAllEvents
      summary: Read every account's events by arrival
      tags: [Export]
      parameters:
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/longLimit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {$ref: "#/components/responses/ExportedEvents"}
        default: {$ref: "#/components/responses/Error"}

  /v1/accounts/export/sales:
    get:
      operationId: exportAllSales
      summary: Read every account's sales by arrival
      tags: [Export]
      parameters: &exportAllRecords
        - $ref: "#/components/parameters/onlyBranch"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/longLimit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {$ref: "#/components/responses/ExportedRecords"}
        default: {$ref: "#/components/responses/Error"}

  /v1/accounts/export/stock-movements:
    get:
      operationId: exportAllMovements
      summary: Read every account's stock movements by arrival
      tags: [Export]
      parameters: *exportAllRecords
      responses:
        "200": {$ref: "#/components/responses/ExportedRecords"}
        default: {$ref: "#/components/responses/Error"}

  /v1/review:
    get:
      operationId: reviewFeed
      summary: List flags by account, run and rule
      tags: [Review]
      parameters:
        - {name: state, in: query, schema: {type: string, enum: [open, dismissed, confirmed, all], default: open}}
        - {name: account, in: query, description: Only this account's., schema: {type: string}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of flags.
          content:
            application/json:
              schema:
                type: object
                required: [flags]
                properties:
                  flags: {type: array, items: {$ref: "#/components/schemas/Flag"}}
                  nextCursor: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /v1/review:decide:
    post:
      operationId: decideFlag
      summary: Dismiss or confirm a flag
      description: It replaces any earlier decision without asking, and stands even if the run goes on.
      tags: [Review]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [runId, rule, decision, note]
              properties:
                account: {type: string, description: The token's own unless given.}
                runId: {$ref: "#/components/schemas/RunId"}
                rule: {type: string}
                decision: {$ref: "#/components/schemas/Verdict"}
                note: {type: string, minLength: 1, maxLength: 1000}
      responses:
        "200":
          description: The flag, with its decisions.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Flag"}
        default: {$ref: "#/components/responses/Error"}

  /v1/kinds:
    get:
      operationId: listKinds
      summary: List the kinds of record
      tags: [Records]
      responses:
        "200":
          description: Every kind, by name.
          content:
            application/json:
              schema:
                type: object
                required: [kinds]
                properties:
                  kinds:
                    type: array
                    items:
                      type: object
                      required: [name, schema]
                      properties:
                        name: {$ref: "#/components/schemas/Name"}
                        schema: {description: Null if it has none., nullable: true}
        default: {$ref: "#/components/responses/Error"}

  /v1/kinds/{name}:
    put:
      operationId: putKind
      summary: Declare a kind of record, or change its schema
      tags: [Records]
      parameters:
        - $ref: "#/components/parameters/name"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                schema: {type: object, description: JSON Schema 2020-12.}
      responses:
        "204": {description: The kind is declared.}
        default: {$ref: "#/components/responses/Error"}

  /v1/records:
    get:
      operationId: listRecords
      summary: List a branch's records of one kind
      description: |
        In order of arrival, with from or to in order of occurred_at, or with local_id or prefix in order of id.

        To poll, keep no cursor, since a record can be listed after one that arrived later. Ask with arrivals=true
        and a `since` five minutes before the latest received_at that you have, and store by local_id. AWS sets no
        bound on its index's lag, so once a day go two days back. A void does not move its record in the list.
      tags: [Records]
      parameters:
        - $ref: "#/components/parameters/kind"
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/branch"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/arrivals"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/localId"
        - $ref: "#/components/parameters/prefix"
        - $ref: "#/components/parameters/receivedBy"
        - $ref: "#/components/parameters/fromDate"
        - $ref: "#/components/parameters/toDate"
        - $ref: "#/components/parameters/tz"
      responses:
        "200":
          description: A page of records.
          content:
            application/json:
              schema:
                type: object
                required: [records, voided]
                properties:
                  records: {type: array, items: {$ref: "#/components/schemas/Record"}}
                  voided:
                    description: The local_id of each record on this page that the owner voided.
                    type: array
                    items: {$ref: "#/components/schemas/LocalId"}
                  partial: {$ref: "#/components/schemas/Partial"}
                  nextCursor: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /v1/records:void:
    post:
      operationId: voidRecord
      summary: Mark a record as not counting
      tags: [Records]
      parameters:
        - $ref: "#/components/parameters/kind"
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/branch"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [local_id]
              properties:
                local_id: {$ref: "#/components/schemas/LocalId"}
                note: {type: string, maxLength: 1000}
      responses:
        "200":
          description: The record as it now lists. The first void stands.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Record"}
        default: {$ref: "#/components/responses/Error"}

  /v1/meters:
    get:
      operationId: listMeters
      summary: List the declared meters
      tags: [Meters]
      responses:
        "200":
          description: Every declared meter, by name.
          content:
            application/json:
              schema:
                type: object
                required: [meters]
                properties:
                  meters: {type: array, items: {$ref: "#/components/schemas/Meter"}}
        default: {$ref: "#/components/responses/Error"}

  /v1/meters/{name}:
    parameters:
      - $ref: "#/components/parameters/name"
    put:
      operationId: putMeter
      summary: Declare or change a meter
      tags: [Meters]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Meter"}
      responses:
        "204": {description: The meter is declared. What is already stored is counted in the background.}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteMeter
      summary: Delete a meter and its figures
      tags: [Meters]
      responses:
        "204": {description: The meter is gone.}
        default: {$ref: "#/components/responses/Error"}

  /v1/meters/{name}/rows:
    get:
      operationId: readMeter
      summary: Read one account's figures of a meter
      tags: [Meters]
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/onlyBranch"
        - $ref: "#/components/parameters/fromDate"
        - $ref: "#/components/parameters/toDate"
        - $ref: "#/components/parameters/tz"
        - $ref: "#/components/parameters/dayStart"
        - $ref: "#/components/parameters/window"
        - $ref: "#/components/parameters/by"
        - $ref: "#/components/parameters/longLimit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {$ref: "#/components/responses/MeterRows"}
        default: {$ref: "#/components/responses/Error"}

  /v1/accounts/meters/{name}/rows:
    get:
      operationId: readAllMeters
      summary: Read every account's figures of a meter
      tags: [Meters]
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/fromDate"
        - $ref: "#/components/parameters/toDate"
        - $ref: "#/components/parameters/tz"
        - $ref: "#/components/parameters/dayStart"
        - $ref: "#/components/parameters/window"
        - $ref: "#/components/parameters/by"
        - $ref: "#/components/parameters/longLimit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {$ref: "#/components/responses/MeterRows"}
        default: {$ref: "#/components/responses/Error"}

  /v1/sales:
    get:
      operationId: listSales
      summary: List a branch's receipts
      description: In order of arrival, or with from or to in order of occurred_at.
      tags: [Tills]
      parameters:
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/branch"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/arrivals"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/localId"
        - $ref: "#/components/parameters/prefix"
        - $ref: "#/components/parameters/receivedBy"
        - $ref: "#/components/parameters/fromDate"
        - $ref: "#/components/parameters/toDate"
        - $ref: "#/components/parameters/tz"
      responses:
        "200":
          description: A page of receipts.
          content:
            application/json:
              schema:
                type: object
                required: [sales]
                properties:
                  sales: {type: array, items: {$ref: "#/components/schemas/Record"}}
                  voided:
                    description: The local_id of each sale on this page that the owner voided. A till may have sent a field named voided, which voids nothing.
                    type: array
                    items: {$ref: "#/components/schemas/LocalId"}
                  partial: {$ref: "#/components/schemas/Partial"}
                  nextCursor: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /v1/stock-movements:
    get:
      operationId: listMovements
      summary: List a branch's stock movements
      description: In order of arrival, or with product_id in order of occurred_at. from and to need product_id.
      tags: [Tills]
      parameters:
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/branch"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/arrivals"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/localId"
        - $ref: "#/components/parameters/prefix"
        - $ref: "#/components/parameters/receivedBy"
        - $ref: "#/components/parameters/productId"
        - $ref: "#/components/parameters/fromDate"
        - $ref: "#/components/parameters/toDate"
        - $ref: "#/components/parameters/tz"
      responses:
        "200":
          description: A page of movements.
          content:
            application/json:
              schema:
                type: object
                required: [movements]
                properties:
                  movements: {type: array, items: {$ref: "#/components/schemas/Record"}}
                  partial: {$ref: "#/components/schemas/Partial"}
                  nextCursor: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /v1/takings:
    get:
      operationId: getTakings
      summary: Add up receipts by day, branch and currency
      description: |
        Receipts are counted in quarter-hours. Where a zone's offset was not a whole number of those, as in a few
        before 1980, a receipt just after midnight can count towards the day before.
      tags: [Tills]
      parameters:
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/onlyBranch"
        - $ref: "#/components/parameters/fromDate"
        - $ref: "#/components/parameters/toDate"
        - $ref: "#/components/parameters/tz"
        - $ref: "#/components/parameters/longLimit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of days. A day with no receipt is left out.
          content:
            application/json:
              schema:
                type: object
                required: [days]
                properties:
                  days: {type: array, items: {$ref: "#/components/schemas/Day"}}
                  partial: {$ref: "#/components/schemas/Partial"}
                  nextCursor: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /v1/stock:
    get:
      operationId: getStock
      summary: Add up stock movements by branch and product
      tags: [Tills]
      parameters:
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/onlyBranch"
        - $ref: "#/components/parameters/productId"
        - {name: search, in: query, description: "Part of a product's id or name, in any letter case.", schema: {type: string}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of the products that have movements.
          content:
            application/json:
              schema:
                type: object
                required: [stock]
                properties:
                  stock: {type: array, items: {$ref: "#/components/schemas/StockLevel"}}
                  partial: {$ref: "#/components/schemas/Partial"}
                  nextCursor: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /v1/branches:
    get:
      operationId: listBranches
      summary: List the branches that have records
      tags: [Tills]
      parameters:
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/longLimit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of branches, by name.
          content:
            application/json:
              schema:
                type: object
                required: [branches]
                properties:
                  branches: {type: array, items: {type: object, required: [branch], properties: {branch: {type: string}}}}
                  nextCursor: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /v1/sales:void:
    post:
      operationId: voidSale
      summary: Mark a sale as not counting
      description: Its stock movements are left alone.
      tags: [Tills]
      parameters:
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/branch"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [local_id]
              properties:
                local_id: {$ref: "#/components/schemas/LocalId"}
                note: {type: string, maxLength: 1000}
      responses:
        "200":
          description: The sale as it now lists. The first void stands.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Record"}
        default: {$ref: "#/components/responses/Error"}

  /v1/stock-movements:void:
    post:
      operationId: voidMovement
      summary: Mark a movement as not counting
      tags: [Tills]
      parameters:
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/branch"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [local_id]
              properties:
                local_id: {$ref: "#/components/schemas/LocalId"}
                note: {type: string, maxLength: 1000}
      responses:
        "200":
          description: The movement as it now lists. The first void stands.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Record"}
        default: {$ref: "#/components/responses/Error"}

  /v1/products:
    get:
      operationId: listProducts
      summary: List products
      tags: [Tills]
      parameters:
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of products, each as it was last put. A device may read it too.
          content:
            application/json:
              schema:
                type: object
                required: [products]
                properties:
                  products: {type: array, items: {$ref: "#/components/schemas/Product"}}
                  nextCursor: {type: string}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: putProducts
      summary: Add or replace products
      tags: [Tills]
      parameters:
        - $ref: "#/components/parameters/account"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [products]
              properties:
                products:
                  type: array
                  maxItems: 10000
                  items: {$ref: "#/components/schemas/Product"}
      responses:
        "204": {description: All are stored.}
        default: {$ref: "#/components/responses/Error"}

  /v1/devices:report:
    post:
      operationId: reportDevice
      summary: Say how a device's outbox stands
      description: The report with the highest number stands, or without numbers the last to arrive. One that is not above the held number is a 409 `taken`. Other fields are dropped. A count is at most 2,147,483,647. After a 400 the report before it stays.
      tags: [Devices]
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/branch"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [deviceId, pending, stuck]
              properties:
                deviceId: {type: string, minLength: 1, maxLength: 128}
                number: {$ref: "#/components/schemas/Count"}
                nonce: {type: string, minLength: 1, maxLength: 64}
                unsent: {$ref: "#/components/schemas/UnsentRows"}
                discarded: {$ref: "#/components/schemas/DiscardedRecords"}
                name: {type: string, maxLength: 128}
                app: {type: string, maxLength: 128}
                clock: {$ref: "#/components/schemas/DeviceTime"}
                pending: {$ref: "#/components/schemas/Count"}
                stuck: {$ref: "#/components/schemas/Count"}
                oldestUnsentAt: {$ref: "#/components/schemas/DeviceTime"}
                reasons: {$ref: "#/components/schemas/StuckReasons"}
                kinds: {$ref: "#/components/schemas/RowKinds"}
      responses:
        "204": {description: It is stored.}
        default: {$ref: "#/components/responses/Error"}

  /v1/devices:
    get:
      operationId: listDevices
      summary: List an account's devices, in order of their ids
      tags: [Devices]
      parameters:
        - {name: state, in: query, schema: {$ref: "#/components/schemas/DeviceState"}}
        - {name: branch, in: query, description: Only this branch. Without it the list covers all., schema: {type: string}}
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {$ref: "#/components/responses/Devices"}
        default: {$ref: "#/components/responses/Error"}

  /v1/accounts/devices:
    get:
      operationId: listStuckDevices
      summary: List the stuck devices of all accounts, in order of their last reports
      description: On AWS the list can trail a report by a moment, and name a device twice.
      tags: [Devices]
      parameters:
        - {name: state, in: query, schema: {type: string, enum: [stuck], default: stuck}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": {$ref: "#/components/responses/Devices"}
        default: {$ref: "#/components/responses/Error"}

  /v1/devices/{deviceId}:
    delete:
      operationId: forgetDevice
      summary: Forget a retired device
      tags: [Devices]
      parameters:
        - {name: deviceId, in: path, required: true, schema: {type: string}}
        - {name: deviceId, in: query, description: 'An id that a path cannot carry, with "-" in the path.', schema: {type: string}}
        - $ref: "#/components/parameters/account"
      responses:
        "204": {description: It is forgotten until it reports again.}
        default: {$ref: "#/components/responses/Error"}

  /v1/pairings:
    post:
      operationId: makePairingCode
      summary: Make a code that pairs one device with the request's account and branch
      description: A deployment that trusts only an issuer answers 409 `pairing_off`.
      tags: [Access]
      parameters:
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/branch"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string, maxLength: 64, example: till-2, description: The device's sub begins with it.}
      responses:
        "200":
          description: The code, which lasts 15 minutes and is not shown again.
          content:
            application/json:
              schema:
                type: object
                required: [code, expiresAt, account, branch, sub]
                properties:
                  code: {type: string, example: 7K2QF-M9XWD}
                  expiresAt: {$ref: "#/components/schemas/Time"}
                  account: {type: string}
                  branch: {type: string}
                  sub: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /v1/devices:pair:
    post:
      operationId: pairDevice
      summary: Exchange a pairing code for a device's token
      description: A wrong, used or expired code is a 401.
      tags: [Access]
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [code, deviceId]
              properties:
                code: {type: string, description: "Letter case, spaces and dashes do not matter."}
                deviceId: {type: string, description: Random text. The request may be repeated with the same.}
      responses:
        "200": {$ref: "#/components/responses/Paired"}
        default: {$ref: "#/components/responses/Error"}

  /v1/devices:renew:
    post:
      operationId: renewToken
      summary: Give a paired device a fresh token for the same sub
      tags: [Access]
      responses:
        "200": {$ref: "#/components/responses/Paired"}
        default: {$ref: "#/components/responses/Error"}

  /v1/blocks:
    get:
      operationId: listBlocks
      summary: List an account's blocks, oldest first
      tags: [Access]
      parameters:
        - $ref: "#/components/parameters/account"
      responses:
        "200":
          description: All of them.
          content:
            application/json:
              schema:
                type: object
                required: [blocks]
                properties:
                  blocks:
                    type: array
                    items:
                      type: object
                      required: [reason, by, at]
                      properties:
                        sub: {type: string, description: Absent for a block of the whole account.}
                        reason: {type: string}
                        by: {type: string}
                        at: {$ref: "#/components/schemas/Time"}
                        byAdmin: {type: boolean, description: Only an admin can lift it.}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: addBlock
      summary: Refuse the tokens of a sub in an account, or all of the account's
      description: An owner's block stops device tokens, and an admin's any role's. They get 403 `blocked`, and are not told the reason. A blocked auditor or admin is refused in every account. An admin cannot block their own sub.
      tags: [Access]
      parameters:
        - $ref: "#/components/parameters/account"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [reason]
              additionalProperties: false
              properties:
                sub: &blockedSub {type: string, minLength: 1, description: An admin leaves it out to mean the whole account.}
                reason: {type: string, minLength: 1, maxLength: 1000}
      responses:
        "204": {description: It is blocked.}
        default: {$ref: "#/components/responses/Error"}

  /v1/blocks:lift:
    post:
      operationId: liftBlock
      summary: Lift a block. Only an admin lifts an admin's
      tags: [Access]
      parameters:
        - $ref: "#/components/parameters/account"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                sub: *blockedSub
      responses:
        "204": {description: There is no such block now.}
        default: {$ref: "#/components/responses/Error"}

  /v1/notices:
    get:
      operationId: listNotices
      summary: List the webhooks that have not been delivered, oldest first
      tags: [Webhooks]
      parameters:
        - {name: account, in: query, description: Only this account's. A page may then be short and still have a cursor., schema: {type: string}}
        - {name: since, in: query, description: Only those created at or after this time., schema: {type: string}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of notices.
          content:
            application/json:
              schema:
                type: object
                required: [notices, types]
                properties:
                  notices: {type: array, items: {$ref: "#/components/schemas/Notice"}}
                  nextCursor: {type: string}
                  types: {type: array, description: The types that are sent. Empty when webhooks are off., items: {type: string}}
                  hold:
                    description: Present while notices are only probed, or paused. It is the receiver's hold, or else one account's.
                    type: object
                    required: [failures, error, probeAt]
                    properties:
                      account: {type: string}
                      failures: {$ref: "#/components/schemas/Count"}
                      error: {type: string}
                      probeAt: {$ref: "#/components/schemas/Time"}
        default: {$ref: "#/components/responses/Error"}

  /v1/notices:retry:
    post:
      operationId: retryNotices
      summary: Make every undelivered webhook due now, and end any hold
      tags: [Webhooks]
      responses:
        "204": {description: The sender has been told.}
        default: {$ref: "#/components/responses/Error"}

  /v1/notices:giveUp:
    post:
      operationId: giveUpNotice
      summary: Stop trying one webhook
      tags: [Webhooks]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [id, createdAt, reason]
              properties:
                id: {type: string}
                createdAt: {$ref: "#/components/schemas/Time"}
                reason: {type: string, minLength: 1, maxLength: 1000}
      responses:
        "200":
          description: The notice, with the decision that stands.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Notice"}
        default: {$ref: "#/components/responses/Error"}

  /v1/notices/given-up:
    get:
      operationId: listGivenUpNotices
      summary: List the webhooks that an admin gave up, oldest first
      tags: [Webhooks]
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of notices.
          content:
            application/json:
              schema:
                type: object
                required: [notices]
                properties:
                  notices: {type: array, items: {$ref: "#/components/schemas/Notice"}}
                  nextCursor: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /v1/notices:test:
    post:
      operationId: sendTestNotice
      summary: Send a webhook of the type webhook.test
      tags: [Webhooks]
      responses:
        "202":
          description: The notice is stored. It is listed until it is delivered.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Notice"}
        default: {$ref: "#/components/responses/Error"}

  /healthz:
    get:
      operationId: health
      summary: Show that the service answers
      security: []
      responses:
        "200":
          description: It does. `serve` answers 503 instead while its disk is full or failing.
          content:
            application/json:
              schema:
                type: object
                required: [status]
                properties:
                  status: {type: string, enum: [ok]}
        "503": {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, bearerFormat: JWT}

  parameters:
    runId: {name: runId, in: path, required: true, schema: {$ref: "#/components/schemas/RunId"}}
    account: {name: account, in: query, description: Another account than the token's. For auditors and admins., schema: {type: string}}
    branch: {name: branch, in: query, description: Another branch than the token's. Not for devices., schema: {type: string}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    longLimit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 1000}}
    onlyBranch: {name: branch, in: query, description: "One branch. The default is every branch, whatever the token's own is.", schema: {type: string}}
    since: {name: since, in: query, description: The earliest arrival. A time or a UTC date., schema: {type: string}}
    until: {name: until, in: query, description: "The first arrival to leave out. A time or a UTC date, no later than /v1/export/settled says.", schema: {type: string}}
    fromDate: {name: from, in: query, description: "The first day, in the zone tz.", schema: {type: string, format: date}}
    toDate: {name: to, in: query, description: "The last day, included.", schema: {type: string, format: date}}
    tz: {name: tz, in: query, description: An IANA time zone., schema: {type: string, default: UTC, example: Asia/Bangkok}}
    kind: {name: kind, in: query, required: true, description: A kind of record., schema: {$ref: "#/components/schemas/Name"}}
    name: {name: name, in: path, required: true, schema: {$ref: "#/components/schemas/Name"}}
    localId: {name: local_id, in: query, description: One record., schema: {type: string}}
    prefix: {name: prefix, in: query, description: The start of a local_id., schema: {type: string}}
    receivedBy: {name: received_by, in: query, description: The sub that sent the record. Use it with since., schema: {type: string}}
    dayStart: {name: dayStart, in: query, description: "When a day begins, in quarter-hours.", schema: {type: string, default: "00:00", example: "04:00"}}
    window: {name: window, in: query, schema: {type: string, enum: [hour, day, month, all], default: all}}
    by: {name: by, in: query, description: "Some of the meter's paths with commas between, or none. The default is all of them.", schema: {type: string}}
    productId: {name: product_id, in: query, description: One product., schema: {type: string, maxLength: 128}}
    cursor: {name: cursor, in: query, description: The nextCursor of the page before., schema: {type: string}}
    arrivals: {name: arrivals, in: query, description: Add the time at which the service stored each item and for a record the sub that sent it., schema: {type: boolean}}
    partial: {name: partial, in: query, description: Answer 200 with every acknowledgment., schema: {type: string, enum: [ok]}}
    owner:
      name: Counterfoil-Owner
      in: header
      description: The outbox's owner, as protocol.md defines it. If the token is another owner's, nothing is stored.
      schema: {type: string}

  responses:
    Acknowledgment:
      description: What became of each entry. The status is 200 only when all are stored, or with partial=ok.
      headers:
        Counterfoil-Owner: {required: true, description: Stands for the token's account and branch., schema: {type: string}}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Acknowledgment"}
    Devices:
      description: A page of devices.
      content:
        application/json:
          schema:
            type: object
            required: [devices]
            properties:
              devices: {type: array, items: {$ref: "#/components/schemas/Device"}}
              unreadable: {type: array, description: The ids of devices whose stored report cannot be read., items: {type: string}}
              nextCursor: {type: string}
    Paired:
      description: A token that lasts 400 days. Renew it once a week.
      content:
        application/json:
          schema:
            type: object
            required: [token, account, branch, sub]
            properties:
              token: {type: string}
              account: {type: string}
              branch: {type: string}
              sub: {type: string}
    MeterRows:
      description: A page of rows, in order of account, period and group. One with nothing counted is left out.
      content:
        application/json:
          schema:
            type: object
            required: [rows, final]
            properties:
              rows:
                type: array
                items:
                  type: object
                  required: [group, count, value]
                  properties:
                    account: {type: string}
                    period: {type: string, example: "2026-03-01"}
                    group: {type: object, additionalProperties: {type: string, nullable: true}}
                    count: {$ref: "#/components/schemas/Count"}
                    skipped: {$ref: "#/components/schemas/Count"}
                    value: {type: string, nullable: true, description: "A decimal number, or null if every row was skipped."}
                    percentiles:
                      type: object
                      required: [p50, p95, p99]
                      properties: {p50: {type: string}, p95: {type: string}, p99: {type: string}}
              final: {type: boolean, description: The answer will never change.}
              partial: {type: boolean, description: What was stored before the meter was declared is still being counted.}
              overflow: {type: boolean, description: A row is past the limit on groups or unique values.}
              nextCursor: {type: string}
    ExportedEvents:
      description: A page of events, in no useful order. Erased and expired ones are left out.
      content:
        application/json:
          schema:
            type: object
            required: [events, percent]
            properties:
              events:
                type: array
                items:
                  type: object
                  required: [account, id, runId, seq, type, occurredAt, receivedAt]
                  properties:
                    account: {type: string}
                    id: {type: string}
                    runId: {$ref: "#/components/schemas/RunId"}
                    seq: {$ref: "#/components/schemas/Seq"}
                    type: {type: string}
                    occurredAt: {$ref: "#/components/schemas/Time"}
                    payload: {type: object}
                    receivedAt: {$ref: "#/components/schemas/Time"}
                    workflowId: {type: string, description: "The run's, once its RunStarted is held."}
                    status: {type: string, enum: [succeeded, failed, cancelled, finished], description: The outcome that a RunFinished gives.}
                    imported: {type: boolean}
                    runSince: {type: string, description: "On a RunStarted that came after other events of its run: when the first of those arrived."}
              damaged: &leftOut {type: array, description: "What could not be read and is left out, in words.", items: {type: string}}
              percent: {type: integer, minimum: 0, maximum: 100, description: About how much of the window has been read.}
              nextCursor: {type: string}
    Changes:
      description: A page of the log of changes, which may be empty. Export everything again if `whole` is false, `history` is lost or `edition` has changed.
      content:
        application/json:
          schema:
            type: object
            required: [changes, whole, account, settled, edition, mark, history]
            properties:
              changes:
                type: array
                items:
                  type: object
                  description: Rows that arrived in this span have changed. Both ends are included.
                  required: [from, through]
                  properties:
                    from: {$ref: "#/components/schemas/Time"}
                    through: {$ref: "#/components/schemas/Time"}
              whole: {type: boolean, description: "False if `since` is absent or over 30 days ago, or the log is damaged."}
              account: {type: string, description: Empty for all accounts.}
              settled: {$ref: "#/components/schemas/Time"}
              edition: {type: string, description: "It changes with a rebuild, and when the clock is set back."}
              mark: {type: string}
              history: {type: string, enum: [held, lost]}
              nextCursor: {type: string}
    ExportedRecords:
      description: A page of records, by account, branch and arrival. Erased ones are left out.
      content:
        application/json:
          schema:
            type: object
            required: [records]
            properties:
              records:
                type: array
                items:
                  type: object
                  required: [account, branch, received_at, record]
                  properties:
                    account: {type: string}
                    branch: {type: string}
                    received_at: {$ref: "#/components/schemas/Time"}
                    received_by: {type: string, description: The sub of the token that first sent it.}
                    voided:
                      description: The owner's void.
                      type: object
                      required: [by, note]
                      properties:
                        by: {type: string}
                        note: {type: string}
                        at: {$ref: "#/components/schemas/Time"}
                    record: {type: object, description: As the device sent it.}
              damaged: *leftOut
              nextCursor: {type: string}
    Error:
      description: The request failed as a whole.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}

  schemas:
    RunId: {type: string, pattern: "^[A-Za-z0-9._:-]{1,128}$", description: Not only dots. Case matters.}
    Seq: {type: integer, minimum: 0, maximum: 100000}
    Count: {type: integer, minimum: 0}
    Month: {type: string, pattern: '^\d{4}-(0[1-9]|1[0-2])$', example: 2026-03}
    Time: {type: string, pattern: '^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$', example: "2026-03-01T02:30:00.250Z"}
    DeviceTime:
      description: |
        RFC 3339 with any offset, or whole milliseconds since 1970, in the years 0000 to 9999. It is kept to the
        millisecond. A space for the T, no seconds, +0700 and +07 are read too. A time with no offset is rejected,
        and so is a new record's occurred_at from 10^9 to 10^10, which is probably seconds.
      oneOf: [{type: string}, {type: integer}]
    Status: {type: string, enum: [running, succeeded, failed, cancelled, finished]}
    Verdict: {type: string, enum: [dismissed, confirmed]}
    LocalId: {type: string, minLength: 1, maxLength: 128}
    ProductId:
      oneOf: [{type: string, minLength: 1, maxLength: 128}, {type: integer}]
    Amount:
      description: A number or a decimal string. It never passes through a float.
      oneOf: [{type: number}, {type: string, pattern: '^[+-]?(\d+(\.\d+)?|\.\d+)$'}]
    Ids: {type: array, uniqueItems: true, items: {type: string}}
    Missing:
      description: Inclusive ranges of seq. Seq 0 is missing only once seq 1 is held and is not a RunStarted.
      type: array
      maxItems: 100
      items: {type: array, minItems: 2, maxItems: 2, items: {$ref: "#/components/schemas/Seq"}}
    Gaps:
      type: array
      items:
        type: object
        required: [runId, missing]
        properties:
          runId: {$ref: "#/components/schemas/RunId"}
          missing: {$ref: "#/components/schemas/Missing"}

    NewEvent:
      description: |
        Other fields are ignored, and an id may be in either letter case. api.md lists the spellings of database
        exports that are read too. A workflowId or nodeId in the payload may be a string or an integer. Once a held
        event's payload is erased or has expired, a matching id and seq is a duplicate.
      type: object
      required: [id, runId, seq, type, occurredAt]
      properties:
        id: {type: string, format: uuid}
        runId: {$ref: "#/components/schemas/RunId"}
        seq: {$ref: "#/components/schemas/Seq"}
        type: {type: string, minLength: 1, maxLength: 64, example: RunStarted}
        occurredAt: {$ref: "#/components/schemas/DeviceTime"}
        payload: {type: object, nullable: true}

    Event:
      type: object
      required: [id, runId, seq, type, occurredAt]
      properties:
        id: {type: string, pattern: "^[0-9a-f-]{36}$"}
        runId: {$ref: "#/components/schemas/RunId"}
        seq: {$ref: "#/components/schemas/Seq"}
        type: {type: string}
        occurredAt: {$ref: "#/components/schemas/Time"}
        payload: {type: object, description: "Byte for byte as sent, whitespace aside."}
        erased: {type: boolean}
        expired: {type: boolean, description: The payload outlived the archive period.}
        receivedAt: {$ref: "#/components/schemas/Time"}

    Acknowledgment:
      description: Ids are spelled as the request spelled them, in its order, once each. A replay gives the same `received`.
      type: object
      required: [received, accepted, duplicates, rejected, retry, gaps, mark, history, time]
      properties:
        received: {$ref: "#/components/schemas/Ids"}
        accepted: {$ref: "#/components/schemas/Ids"}
        duplicates: {$ref: "#/components/schemas/Ids"}
        rejected:
          type: array
          items:
            type: object
            required: [index, status, code, message]
            properties:
              index: {$ref: "#/components/schemas/Count"}
              id: {type: string}
              status: {type: integer, enum: [409, 422]}
              code:
                type: string
                description: |
                  Any entry: invalid_entry, invalid_encoding, too_deep, entry_too_large, invalid_id, invalid_time, conflict.
                  Events: invalid_run_id, invalid_seq, invalid_type, invalid_payload.
                  Records that fail their schema: invalid_record, whose message names the field and the rule, and never the value.
                  Sales: invalid_total, invalid_lines.
                  Stock movements: invalid_product_id, invalid_quantity, invalid_reason, unknown_product, and
                  void_not_allowed for one with a `voided` field.
              message: {type: string}
        retry: {$ref: "#/components/schemas/Ids"}
        gaps: {$ref: "#/components/schemas/Gaps"}
        mark: {$ref: "#/components/schemas/Mark"}
        history: {$ref: "#/components/schemas/History"}
        time: {$ref: "#/components/schemas/ServiceTime"}
    Mark:
      description: Names all that the service had stored when it answered. It means nothing to a client.
      type: string
      minLength: 1
      maxLength: 100
    Marks:
      description: Marks from earlier replies. Naming them asks whether the service has been restored to before them.
      type: array
      maxItems: 16
      items: {$ref: "#/components/schemas/Mark"}
    History:
      description: Whether all the request's marks are part of the service's history. With `lost`, send every kept row again.
      type: string
      enum: [held, lost]
    ServiceTime:
      description: The service's clock, in milliseconds since 1970.
      type: integer

    Summary:
      description: |
        What the held events give in seq order, gaps or not. startedAt is that of the lowest RunStarted, or the
        earliest time held if there is none. status and finishedAt come from the highest RunFinished.
      type: object
      required: [runId, status, startedAt, eventCount, completeThrough, missing, nodes]
      properties:
        runId: {$ref: "#/components/schemas/RunId"}
        workflowId: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        statusText: {type: string, description: "The RunFinished's own word, when it is not `status`. It goes with the payload."}
        startedAt: {$ref: "#/components/schemas/Time"}
        finishedAt: {$ref: "#/components/schemas/Time"}
        eventCount: {$ref: "#/components/schemas/Count"}
        completeThrough: {type: integer, nullable: true, description: The last seq before the first gap. Null while the start is missing.}
        missing: {$ref: "#/components/schemas/Missing"}
        nodes:
          type: object
          required: [started, finished, failed]
          properties:
            started: {$ref: "#/components/schemas/Count"}
            finished: {$ref: "#/components/schemas/Count"}
            failed: {$ref: "#/components/schemas/Count"}
        lastError:
          description: |
            The RunFinished's error, or else that of the highest NodeFailed. In a run that ended without success, never
            that of a node that later finished. An error is a payload's `error` string, the `message` of its `error`
            object, or its `errorMessage`.
          type: object
          properties:
            nodeId: {type: string}
            error: {type: string}
        erased: {type: boolean}

    Flag:
      type: object
      required: [account, runId, rule, detail, seq]
      properties:
        account: {type: string}
        runId: {$ref: "#/components/schemas/RunId"}
        rule: {type: string, example: too_many_steps}
        detail: {type: string}
        seq: {$ref: "#/components/schemas/Seq"}
        decisions:
          description: Oldest first. The last one stands.
          type: array
          items:
            type: object
            required: [decision, note, by, at]
            properties:
              decision: {$ref: "#/components/schemas/Verdict"}
              note: {type: string}
              by: {type: string}
              at: {$ref: "#/components/schemas/Time"}

    Sale:
      type: object
      required: [local_id, occurred_at, total]
      additionalProperties: true
      properties:
        local_id: {$ref: "#/components/schemas/LocalId"}
        occurred_at: {$ref: "#/components/schemas/DeviceTime"}
        total: {$ref: "#/components/schemas/Amount"}
        currency: {description: A label by which takings are kept apart.}
        lines:
          description: The console reads each line's optional product_id, name, quantity, unit_price and total, which is quantity × unit_price by default.
          type: array
          nullable: true
          items: {}

    Movement:
      type: object
      required: [local_id, occurred_at, product_id, quantity, reason]
      additionalProperties: true
      properties:
        local_id: {$ref: "#/components/schemas/LocalId"}
        occurred_at: {$ref: "#/components/schemas/DeviceTime"}
        product_id: {$ref: "#/components/schemas/ProductId"}
        quantity: {$ref: "#/components/schemas/Amount"}
        reason: {type: string, enum: [sale, return, purchase, adjustment, waste, transfer]}

    Product:
      type: object
      required: [product_id]
      additionalProperties: true
      properties:
        product_id: {$ref: "#/components/schemas/ProductId"}
        name: {type: string, nullable: true, maxLength: 1000}

    Sum: {type: string, pattern: '^-?\d+(\.\d{1,6})?$', description: Exact to six decimal places.}
    Unsummed: {type: integer, minimum: 1, description: How many of the records have an amount of 10^15 or more. They are counted but not added.}
    Partial: {type: boolean, description: Stored records are still being counted.}

    Day:
      type: object
      required: [date, branch, currency, receipts, total, refunds]
      properties:
        date: {type: string, format: date}
        branch: {type: string}
        currency: {type: string, description: "The label that the sales gave, trimmed and in upper case."}
        receipts: {$ref: "#/components/schemas/Count"}
        total: {$ref: "#/components/schemas/Sum"}
        refunds: {$ref: "#/components/schemas/Sum"}
        unsummed: {$ref: "#/components/schemas/Unsummed"}

    StockLevel:
      type: object
      required: [branch, product_id, name, quantity, movements]
      properties:
        branch: {type: string}
        product_id: {type: string}
        name: {type: string, description: Empty if the product list has none.}
        quantity: {$ref: "#/components/schemas/Sum"}
        movements: {$ref: "#/components/schemas/Count"}
        unsummed: {$ref: "#/components/schemas/Unsummed"}

    Record:
      description: A record as the device sent it, and these fields of the service's.
      type: object
      required: [local_id]
      additionalProperties: true
      properties:
        local_id: {$ref: "#/components/schemas/LocalId"}
        voided:
          description: The owner's void. In a sale that the owner has not voided, a field of this name is the till's own.
          anyOf:
            - type: object
              required: [by, note]
              properties:
                by: {type: string}
                note: {type: string}
                at: {$ref: "#/components/schemas/Time"}
            - {}
        received_at: {$ref: "#/components/schemas/Time"}
        received_by: {type: string, description: The sub of the token that first sent it.}
        erased: {type: boolean, description: Only its key is left.}
        damaged: {type: boolean, description: It cannot be read.}

    Name: {type: string, pattern: "^[a-z][a-z0-9-]{0,39}$", example: inspection}
    Meter:
      description: meters.md says what each field means.
      type: object
      required: [source, aggregate]
      properties:
        name: {type: string, readOnly: true}
        source: {$ref: "#/components/schemas/Name"}
        where: {type: object, additionalProperties: true}
        each: {type: string}
        aggregate: {type: string, enum: [count, sum, avg, min, max, unique, latest, percentiles]}
        value: {type: string}
        times: {type: string}
        by: {type: array, maxItems: 4, items: {type: string}}
        time: {type: string, enum: [occurred, received]}
        partial: {type: boolean, readOnly: true}

    DeviceState: {type: string, enum: [stuck, silent, ok], description: "stuck if the last report had stuck rows, else silent if it is over 48 hours old."}
    UnsentRows:
      description: The pending and stuck rows, by kind. `oldestAt` is absent if the time of one is unknown.
      type: array
      maxItems: 128
      items:
        type: object
        required: [kind, count]
        properties:
          kind: {type: string, minLength: 1, maxLength: 64}
          count: {$ref: "#/components/schemas/Count"}
          oldestAt: {$ref: "#/components/schemas/DeviceTime"}
    DiscardedRecords:
      description: Records that a person gave up, with the first and last of their times.
      type: array
      maxItems: 178
      items:
        type: object
        required: [kind, count, from, to]
        properties:
          kind: {type: string, minLength: 1, maxLength: 64}
          count: {$ref: "#/components/schemas/Count"}
          from: {$ref: "#/components/schemas/DeviceTime"}
          to: {$ref: "#/components/schemas/DeviceTime"}
    StuckReasons:
      type: array
      maxItems: 20
      items:
        type: object
        required: [code, count]
        properties:
          code: {type: string, minLength: 1, maxLength: 64, example: unknown_product}
          count: {$ref: "#/components/schemas/Count"}
    RowKinds:
      type: array
      description: The kinds of row in the outbox. A device that only ever lists event is not a till.
      maxItems: 128
      items: {type: string, minLength: 1, maxLength: 64, example: sale}
    Device:
      type: object
      required: [deviceId, pending, stuck, account, branch, sub, seenAt, state]
      properties:
        deviceId: {type: string}
        name: {type: string}
        app: {type: string}
        clock: {type: string, description: RFC 3339.}
        pending: {$ref: "#/components/schemas/Count"}
        stuck: {$ref: "#/components/schemas/Count"}
        oldestUnsentAt: {type: string, description: RFC 3339 by the device's clock.}
        reasons: {$ref: "#/components/schemas/StuckReasons"}
        unsent: {$ref: "#/components/schemas/UnsentRows"}
        discarded: {$ref: "#/components/schemas/DiscardedRecords"}
        kinds: {$ref: "#/components/schemas/RowKinds"}
        account: {type: string}
        branch: {type: string}
        sub: {type: string}
        seenAt: {$ref: "#/components/schemas/Time"}
        clockSkewSeconds: {type: integer, format: int64, description: Positive if the device is ahead. Absent without a clock.}
        state: {$ref: "#/components/schemas/DeviceState"}

    Notice:
      description: A webhook that has not been delivered. webhooks.md describes what is sent.
      type: object
      required: [id, type, attempts, error, createdAt]
      properties:
        id: {type: string, description: The webhook-id.}
        type: {type: string, example: run.finished}
        attempts: {$ref: "#/components/schemas/Count"}
        error: {type: string, description: Of the last try. Empty before the first.}
        createdAt: {$ref: "#/components/schemas/Time"}
        account: {type: string}
        branch: {type: string}
        subject: {type: string, description: "The run's id, the local_id, the device's id or the month."}
        retryAt: {$ref: "#/components/schemas/Time"}
        by: {type: string, description: Who gave it up.}
        reason: {type: string, description: Why it was given up.}
        givenUpAt: {$ref: "#/components/schemas/Time"}

    Error:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [code, message]
          properties:
            code:
              type: string
              example: bad_request
              description: |
                400 bad_request: the body or a parameter cannot be read.
                401 unauthorized: the token is missing or bad.
                403 forbidden, wrong_owner, blocked: the role may not, the rows are another owner's, or the token is blocked.
                404 not_found, also for another account's run; unknown_kind for a kind that is not declared.
                405 method_not_allowed.
                408 timeout: the body came too slowly, or was cut off. Try again.
                413 too_large.
                503 unavailable: try again, after any Retry-After. It is also the answer while keys or blocks cannot be read.
                503 damaged_data: stored data is damaged, or from a newer version.
            message: {type: string}
