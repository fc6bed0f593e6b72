AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Counterfoil, which keeps exactly one copy of each event that devices upload

# `make local-aws` runs this file too (tools/samtemplate), and names anything in it that it cannot evaluate.

Parameters:
  SharedSecret:
    Type: String
    Default: enabled
    AllowedValues: [enabled, disabled]
    Description: Whether HS256 tokens signed with the stack's generated secret are trusted.
  JwtAudience:
    Type: String
    Default: counterfoil
    Description: The aud that tokens must have.
  JwtIssuer:
    Type: String
    Default: ""
    Description: The iss of an identity provider to trust. Empty trusts none.
  JwksUrl:
    Type: String
    Default: ""
    Description: The provider's keys. Empty means those that its discovery document names.
  JwksAudience:
    Type: String
    Default: ""
    Description: Audiences or client ids of the provider's tokens, with commas between. Empty means JwtAudience.
  AccountClaim:
    Type: String
    Default: account
    Description: The claim of the provider's tokens that holds the account.
  BranchClaim:
    Type: String
    Default: branch
    Description: The claim of the provider's tokens that holds the branch.
  RoleClaim:
    Type: String
    Default: role
    Description: The claim of the provider's tokens that RoleMap is applied to.
  RoleMap:
    Type: String
    Default: ""
    Description: Pairs of group=role, with commas between. Without a match, a provider's token is a device's.
  ConsoleClientId:
    Type: String
    Default: ""
    Description: The console's OpenID Connect client at JwtIssuer. Empty leaves only signing in with a pasted token.
  ConsoleClientSecret:
    Type: String
    Default: ""
    NoEcho: true
    Description: That client's secret, if it has one. The stack keeps it in Secrets Manager.
  ConsoleScopes:
    Type: String
    Default: ""
    MaxLength: 256
    Description: The scopes that the console asks for, with commas between. Empty means openid, profile and email.
  ConsoleUrl:
    Type: String
    Default: ""
    MaxLength: 256
    Description: The console's address, if a proxy serves it under another host or a path. Empty means the request's host.
  AllowedOrigins:
    Type: String
    Default: ""
    MaxLength: 1024 # All of a function's variables must fit in 4 KB.
    AllowedPattern: '[\s,;]*([A-Za-z][A-Za-z0-9+.-]*://[A-Za-z0-9._:\[\]-]+/*([\s,;]+|$))*'
    ConstraintDescription: must be origins such as https://till.example.com, with commas between, and with no path or wildcard
    Description: Origins whose web pages may call the API, with commas between. Empty allows none.

  HotDays:
    Type: String
    Default: "30"
    AllowedPattern: "[0-9]{1,5}"
    Description: Days from arrival that payloads stay in the table.
  Archive:
    Type: String
    Default: auto
    AllowedValues: [auto, enabled, disabled]
    Description: Whether payloads then move to the bucket. Under auto, a run moves only if that pays for itself within a year.
  ArchiveDays:
    Type: String
    Default: "0"
    AllowedPattern: "[0-9]{1,5}"
    Description: Days that payloads are kept after HotDays, before they are erased for good. 0 keeps them for ever.
  ReviewRules:
    Type: String
    Default: ""
    MaxLength: 2048 # All of a function's variables must fit in 4 KB.
    Description: The rules that flag runs for review, as JSON. Empty means the defaults.

  WebhookUrl:
    Type: String
    Default: ""
    NoEcho: true # Some receivers' URLs hold a token.
    MaxLength: 512
    AllowedPattern: '(https://\S+|http://(localhost|127\.0\.0\.1)([:/]\S*)?)?'
    ConstraintDescription: must begin with https://
    Description: The receiver of webhooks. Empty switches them off.
  WebhookSecret:
    Type: String
    Default: ""
    NoEcho: true
    AllowedPattern: '(whsec_([A-Za-z0-9+/]{4}){8,}([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?)?'
    ConstraintDescription: must be whsec_ and then 24 bytes or more in base64
    Description: Signs webhooks. The stack keeps it in Secrets Manager. Make one with echo whsec_$(openssl rand -base64 32)
  WebhookTypes:
    Type: String
    Default: ""
    AllowedPattern: '[ ,]*((run\.(finished|flagged)|(sale|movement|record)\.(received|voided)|device\.stuck|month\.final)([ ,]+|$))*'
    ConstraintDescription: must list some of run.finished, run.flagged, sale.received, sale.voided, movement.received, movement.voided, record.received, record.voided, device.stuck and month.final
    Description: The types of webhook to send, with commas between. Empty means all.
  WebhookRate:
    Type: Number
    Default: 100
    MinValue: 1
    MaxValue: 1000
    Description: The most calls a second that the receiver gets.

  ShowDashboard:
    Type: String
    Default: disabled
    AllowedValues: [enabled, disabled]
    Description: A CloudWatch dashboard of the main metrics. It costs 3 dollars a month, beyond an account's three free ones.
  RequestsPerSecond:
    Type: Number
    Default: 200
    MinValue: 1
    Description: The steady rate above which a route answers 429.
  RequestBurst:
    Type: Number
    Default: 400
    MinValue: 1
    Description: Requests that a route takes at once, above that rate.
  MemoryMB:
    Type: Number
    Default: 512
    MinValue: 128
    MaxValue: 10240
    Description: Each function's memory. Lambda gives CPU in proportion to it.
  DeriveConcurrency:
    Type: Number
    Default: 2 # A new account may run only 10 functions at once, and uploads need the rest.
    MinValue: 2
    MaxValue: 1000
    Description: Copies of derive at once. Fewer get fuller batches, which cost less; more clear a backlog sooner.
  MaxTableUnits:
    Type: Number
    Default: 0
    MinValue: 0
    Description: The most read units a second that the table serves, and the most write units. 0 sets no ceiling.

  DomainName:
    Type: String
    Default: ""
    Description: A custom domain for the API. It needs CertificateArn.
  CertificateArn:
    Type: String
    Default: ""
    Description: An ACM certificate for DomainName, in the stack's region.
  HostedZoneId:
    Type: String
    Default: ""
    Description: A Route 53 zone in which to create DomainName. If empty, point it at the DomainTarget output yourself.
  DefaultEndpoint:
    Type: String
    Default: enabled # Devices that were set up before DomainName was know no other address.
    AllowedValues: [enabled, disabled]
    Description: Whether the gateway's own address answers. With DomainName, disable it unless devices still use it.

  AlarmEmail:
    Type: String
    Default: ""
    Description: An address for alarms. It gets a message to confirm first.
  SurgeThreshold:
    Type: Number
    Default: 100
    MinValue: 1
    Description: How many 401s, or rejected entries, in five minutes raise an alarm.
  LogDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653]
    Description: Days that logs are kept.
  PermissionsBoundary:
    Type: String
    Default: ""
    AllowedPattern: '(arn:aws[a-z-]*:iam::([0-9]{12}|aws):policy/\S+)?'
    ConstraintDescription: must be the ARN of an IAM policy
    Description: A policy to set as the permissions boundary of every role.

  ExistingTable:
    Type: String
    Default: ""
    Description: The name of a table to use in place of a new one, such as a restored copy.
  ExistingBucket:
    Type: String
    Default: ""
    Description: The name of an unversioned bucket to use in place of a new one.

Rules:
  SomeTokensAreTrusted:
    RuleCondition: !Equals [!Ref SharedSecret, disabled]
    Assertions:
      - Assert: !Not [!Equals [!Ref JwtIssuer, ""]]
        AssertDescription: With SharedSecret disabled, set JwtIssuer, or no token can be verified.
  SignInHasIssuer:
    RuleCondition: !Not [!Equals [!Ref ConsoleClientId, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref JwtIssuer, ""]]
        AssertDescription: ConsoleClientId needs JwtIssuer.
  DomainHasCertificate:
    RuleCondition: !Not [!Equals [!Ref DomainName, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref CertificateArn, ""]]
        AssertDescription: DomainName needs CertificateArn.
  SomeAddressAnswers:
    RuleCondition: !Equals [!Ref DefaultEndpoint, disabled]
    Assertions:
      - Assert: !Not [!Equals [!Ref DomainName, ""]]
        AssertDescription: With DefaultEndpoint disabled, set DomainName, or the API has no address.
  WebhooksAreSigned:
    RuleCondition: !Not [!Equals [!Ref WebhookUrl, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref WebhookSecret, ""]]
        AssertDescription: WebhookUrl needs WebhookSecret.

Conditions:
  NewTable: !Equals [!Ref ExistingTable, ""]
  NewBucket: !Equals [!Ref ExistingBucket, ""]
  TrustsSecret: !Equals [!Ref SharedSecret, enabled]
  HasWebhooks: !Not [!Equals [!Ref WebhookUrl, ""]]
  HasConsoleSecret: !Not [!Equals [!Ref ConsoleClientSecret, ""]]
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  HasDashboard: !Equals [!Ref ShowDashboard, enabled]
  HasDomain: !Not [!Equals [!Ref DomainName, ""]]
  HasCeiling: !Not [!Equals [!Ref MaxTableUnits, "0"]]
  HasBoundary: !Not [!Equals [!Ref PermissionsBoundary, ""]]
  DomainOnly: !Equals [!Ref DefaultEndpoint, disabled]
  HasZone: !And [!Condition HasDomain, !Not [!Equals [!Ref HostedZoneId, ""]]]

Globals:
  Function:
    CodeUri: .
    Handler: bootstrap
    Runtime: provided.al2023
    Architectures: [arm64]
    MemorySize: !Ref MemoryMB
    Timeout: 28 # The gateway gives up at 30 seconds.
    Environment:
      Variables:
        COUNTERFOIL_STACK: !Ref AWS::StackName
        COUNTERFOIL_TABLE: !If [NewTable, !Ref Table, !Ref ExistingTable]
        COUNTERFOIL_BUCKET: !If [NewBucket, !Ref Bucket, !Ref ExistingBucket]
        COUNTERFOIL_HOT_DAYS: !Ref HotDays
        COUNTERFOIL_ARCHIVE: !Ref Archive
        COUNTERFOIL_ARCHIVE_DAYS: !Ref ArchiveDays
        COUNTERFOIL_REVIEW_RULES: !Ref ReviewRules
        COUNTERFOIL_SECRET_ID: !If [TrustsSecret, !Ref Secret, ""]
        COUNTERFOIL_JWT_AUDIENCE: !Ref JwtAudience
        COUNTERFOIL_JWT_ISSUER: !Ref JwtIssuer
        COUNTERFOIL_JWKS_URL: !Ref JwksUrl
        COUNTERFOIL_JWKS_AUDIENCE: !Ref JwksAudience
        COUNTERFOIL_ACCOUNT_CLAIM: !Ref AccountClaim
        COUNTERFOIL_BRANCH_CLAIM: !Ref BranchClaim
        COUNTERFOIL_ROLE_CLAIM: !Ref RoleClaim
        COUNTERFOIL_ROLE_MAP: !Ref RoleMap
        COUNTERFOIL_ALLOWED_ORIGINS: !Ref AllowedOrigins
        COUNTERFOIL_WEBHOOK_QUEUE_URL: !If [HasWebhooks, !Ref WebhookQueue, ""] # With it, a function writes notices.
        COUNTERFOIL_WEBHOOK_TYPES: !Ref WebhookTypes
        # Empty means AWS itself. They are here because `sam local` can only set variables that are declared.
        AWS_ENDPOINT_URL: ""
        AWS_ENDPOINT_URL_DYNAMODB: ""

Resources:
  # ---- Data, which outlives the stack
  # RetainExceptOnCreate removes what a failed first deployment made. The table cannot
  # have it: its deletion protection would make the rollback itself fail.

  Table:
    Type: AWS::DynamoDB::Table
    Condition: NewTable
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      OnDemandThroughput: !If
        - HasCeiling
        - {MaxReadRequestUnits: !Ref MaxTableUnits, MaxWriteRequestUnits: !Ref MaxTableUnits}
        - !Ref AWS::NoValue
      DeletionProtectionEnabled: true
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      SSESpecification: {SSEEnabled: true}
      AttributeDefinitions:
        - {AttributeName: p, AttributeType: S}
        - {AttributeName: s, AttributeType: S}
        - {AttributeName: x, AttributeType: S}
        - {AttributeName: "y", AttributeType: S} # Bare, YAML 1.1 could read it as true.
      KeySchema:
        - {AttributeName: p, KeyType: HASH}
        - {AttributeName: s, KeyType: RANGE}
      GlobalSecondaryIndexes:
        - IndexName: keys
          Projection: {ProjectionType: KEYS_ONLY}
          KeySchema:
            - {AttributeName: x, KeyType: HASH}
            - {AttributeName: "y", KeyType: RANGE}

  # Unversioned, so that erasing a run leaves no copy. It also holds the decisions that a restore must not undo.
  Bucket:
    Type: AWS::S3::Bucket
    Condition: NewBucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      OwnershipControls:
        Rules: [{ObjectOwnership: BucketOwnerEnforced}]
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true

  BucketPolicy:
    Type: AWS::S3::BucketPolicy
    Condition: NewBucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition: {Bool: {"aws:SecureTransport": "false"}}

  Secret:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Description: !Sub Signs the HS256 tokens of ${AWS::StackName}
      # Any edit here makes CloudFormation generate a new value.
      GenerateSecretString: {PasswordLength: 64, ExcludePunctuation: true}

  WebhookKey:
    Type: AWS::SecretsManager::Secret
    Condition: HasWebhooks
    Metadata:
      cfn-lint: {config: {ignore_checks: [W1030]}} # It takes WebhookSecret to be empty, which WebhooksAreSigned rules out.
    Properties:
      Description: !Sub Signs the webhooks of ${AWS::StackName}
      SecretString: !Ref WebhookSecret

  ConsoleKey:
    Type: AWS::SecretsManager::Secret
    Condition: HasConsoleSecret
    Properties:
      Description: !Sub The OpenID Connect client secret of the console of ${AWS::StackName}
      SecretString: !Ref ConsoleClientSecret

  # ---- Wake-ups

  Queue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      DeduplicationScope: messageGroup
      FifoThroughputLimit: perMessageGroupId
      DelaySeconds: 5 # A run's wake-ups of four seconds become one message, which must arrive after them all.
      VisibilityTimeout: 168 # Six times derive's timeout, as Lambda asks.
      MessageRetentionPeriod: 345600
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetters.Arn, maxReceiveCount: 5}

  DeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true

  # Its messages carry nothing, so it needs no dead letters: the notices are in the table.
  # They share one message group, so one sender runs at a time.
  WebhookQueue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      DelaySeconds: 2 # The wake-ups of one second become one message, which must arrive after them all.
      VisibilityTimeout: 120 # Twice the function's timeout. After a crash, no sender runs for this long.
      MessageRetentionPeriod: 600
      SqsManagedSseEnabled: true

  # ---- The API

  # It has no CorsConfiguration: with one, the gateway would ignore the functions' CORS headers, and open the console too.
  Api:
    Type: AWS::Serverless::HttpApi
    Properties:
      DefaultRouteSettings:
        ThrottlingRateLimit: !Ref RequestsPerSecond
        ThrottlingBurstLimit: !Ref RequestBurst
      FailOnWarnings: true # Otherwise a route that the gateway rejects is left out in silence.
      DisableExecuteApiEndpoint: !If [DomainOnly, true, false]
      # SAM adds the functions' routes to this. Left to itself, it puts the setting
      # above into a server with no url, and the gateway warns of that.
      DefinitionBody:
        openapi: 3.0.1
        info: {title: !Ref AWS::StackName, version: "1.0"}
        servers: [{url: /}]
        paths: {}
      AccessLogSettings:
        DestinationArn: !GetAtt AccessLogs.Arn
        # Each byte is billed for every request. The path is left out, since a client could put quotes in it.
        Format: >-
          {"requestId":"$context.requestId","ip":"$context.identity.sourceIp","route":"$context.routeKey","status":"$context.status","ms":"$context.responseLatency","error":"$context.error.responseType","cause":"$context.integrationErrorMessage"}

  AccessLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      # Under this prefix, it takes no room in the account's small policy for log delivery.
      LogGroupName: !Sub /aws/vendedlogs/${AWS::StackName}/access
      RetentionInDays: !Ref LogDays

  Domain:
    Type: AWS::ApiGatewayV2::DomainName
    Condition: HasDomain
    Metadata:
      cfn-lint: {config: {ignore_checks: [W1030]}} # It takes CertificateArn to be empty, which DomainHasCertificate rules out.
    Properties:
      DomainName: !Ref DomainName
      DomainNameConfigurations:
        - {CertificateArn: !Ref CertificateArn, EndpointType: REGIONAL, SecurityPolicy: TLS_1_2}

  DomainMapping:
    Type: AWS::ApiGatewayV2::ApiMapping
    Condition: HasDomain
    Properties:
      ApiId: !Ref Api
      DomainName: !Ref Domain
      Stage: !Ref Api.Stage

  DomainRecord:
    Type: AWS::Route53::RecordSet
    Condition: HasZone
    Properties:
      HostedZoneId: !Ref HostedZoneId
      Name: !Ref DomainName
      Type: A
      AliasTarget:
        DNSName: !GetAtt Domain.RegionalDomainName
        HostedZoneId: !GetAtt Domain.RegionalHostedZoneId

  # ---- Functions
  # Their roles are written out, because those that SAM makes may read every queue and write every log.
  # Whoever reads the archive needs s3:ListBucket, without which S3 calls a missing object a denied one.

  BatchAppendFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Description: Stores what devices upload, once
      Role: !GetAtt BatchAppendRole.Arn
      LoggingConfig: {LogGroup: !Ref BatchAppendLogs}
      Environment:
        Variables:
          COUNTERFOIL_QUEUE_URL: !Ref Queue
      Events:
        Events:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/runs/events:batchAppend"}
        Check:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/runs:check"}
        Sales:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/sales:push"}
        Movements:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/stock-movements:push"}
        Records:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: "/v1/records:push"}
        WhoAmI:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/whoami"}
        # A browser asks before it uploads. Left to the other function, a mistake in its settings would stop every web till.
        EventsPreflight:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: OPTIONS, Path: "/v1/runs/events:batchAppend"}
        CheckPreflight:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: OPTIONS, Path: "/v1/runs:check"}
        SalesPreflight:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: OPTIONS, Path: "/v1/sales:push"}
        MovementsPreflight:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: OPTIONS, Path: "/v1/stock-movements:push"}
        RecordsPreflight:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: OPTIONS, Path: "/v1/records:push"}
        WhoAmIPreflight:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: OPTIONS, Path: "/v1/whoami"}

  BatchAppendLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogDays}

  BatchAppendRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: batchappend
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:BatchGetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:DescribeTable]
                Resource:
                  - !Sub
                    - arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Name}
                    - Name: !If [NewTable, !Ref Table, !Ref ExistingTable]
              - Effect: Allow
                Action: [s3:GetObject, s3:ListBucket]
                Resource:
                  - !Sub
                    - arn:${AWS::Partition}:s3:::${Name}
                    - Name: !If [NewBucket, !Ref Bucket, !Ref ExistingBucket]
                  - !Sub
                    - arn:${AWS::Partition}:s3:::${Name}/*
                    - Name: !If [NewBucket, !Ref Bucket, !Ref ExistingBucket]
              - Effect: Allow
                Action: [sqs:SendMessage]
                Resource: [!GetAtt Queue.Arn, !GetAtt WebhookQueue.Arn]
              - Effect: Allow
                Action: [secretsmanager:GetSecretValue]
                Resource: [!Ref Secret]
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: [!GetAtt BatchAppendLogs.Arn]

  DeriveFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Description: Folds runs into summaries, usage and flags
      Role: !GetAtt DeriveRole.Arn
      LoggingConfig: {LogGroup: !Ref DeriveLogs}
      Events:
        WakeUps:
          Type: SQS
          Properties:
            Queue: !GetAtt Queue.Arn
            BatchSize: 10 # The most that a FIFO queue gives.
            FunctionResponseTypes: [ReportBatchItemFailures]
            # A FIFO queue has no batching window. Few consumers are what makes runs wait for each other.
            ScalingConfig: {MaximumConcurrency: !Ref DeriveConcurrency}

  DeriveLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogDays}

  DeriveRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: derive
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:BatchGetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:DeleteItem]
                Resource:
                  - !Sub
                    - arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Name}
                    - Name: !If [NewTable, !Ref Table, !Ref ExistingTable]
              - Effect: Allow
                Action: [s3:GetObject, s3:ListBucket]
                Resource:
                  - !Sub
                    - arn:${AWS::Partition}:s3:::${Name}
                    - Name: !If [NewBucket, !Ref Bucket, !Ref ExistingBucket]
                  - !Sub
                    - arn:${AWS::Partition}:s3:::${Name}/*
                    - Name: !If [NewBucket, !Ref Bucket, !Ref ExistingBucket]
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                Resource: [!GetAtt Queue.Arn]
              - Effect: Allow
                Action: [sqs:SendMessage]
                Resource: [!GetAtt WebhookQueue.Arn]
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: [!GetAtt DeriveLogs.Arn]

  QueryFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Description: Serves reads, erasure and the console
      Role: !GetAtt QueryRole.Arn
      LoggingConfig: {LogGroup: !Ref QueryLogs}
      Environment:
        Variables:
          COUNTERFOIL_CONSOLE_CLIENT_ID: !Ref ConsoleClientId
          COUNTERFOIL_CONSOLE_CLIENT_SECRET_ID: !If [HasConsoleSecret, !Ref ConsoleKey, ""]
          COUNTERFOIL_CONSOLE_SCOPES: !Ref ConsoleScopes
          COUNTERFOIL_CONSOLE_URL: !Ref ConsoleUrl
      Events:
        # With no path this is the $default route, so that a 404 or 405 is the service's own too.
        Rest:
          Type: HttpApi
          Properties: {ApiId: !Ref Api}

  QueryLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogDays}

  QueryRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: query
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:BatchGetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:DeleteItem, dynamodb:DescribeTable]
                Resource:
                  - !Sub
                    - arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Name}
                    - Name: !If [NewTable, !Ref Table, !Ref ExistingTable]
                  - !Sub
                    - arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Name}/index/keys
                    - Name: !If [NewTable, !Ref Table, !Ref ExistingTable]
              - Effect: Allow
                Action: [s3:GetObject, s3:DeleteObject, s3:ListBucket]
                Resource:
                  - !Sub
                    - arn:${AWS::Partition}:s3:::${Name}
                    - Name: !If [NewBucket, !Ref Bucket, !Ref ExistingBucket]
                  - !Sub
                    - arn:${AWS::Partition}:s3:::${Name}/*
                    - Name: !If [NewBucket, !Ref Bucket, !Ref ExistingBucket]
              - Effect: Allow
                Action: [s3:PutObject]
                Resource:
                  - !Sub
                    - arn:${AWS::Partition}:s3:::${Name}/erasures/*
                    - Name: !If [NewBucket, !Ref Bucket, !Ref ExistingBucket]
                  - !Sub
                    - arn:${AWS::Partition}:s3:::${Name}/decisions/*
                    - Name: !If [NewBucket, !Ref Bucket, !Ref ExistingBucket]
              - Effect: Allow
                Action: [secretsmanager:GetSecretValue]
                Resource: !If [HasConsoleSecret, [!Ref Secret, !Ref ConsoleKey], [!Ref Secret]]
              - Effect: Allow
                Action: [sqs:SendMessage]
                Resource: [!GetAtt WebhookQueue.Arn]
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: [!GetAtt QueryLogs.Arn]

  JanitorFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Description: Reconciles, archives, erases and rebuilds
      Role: !GetAtt JanitorRole.Arn
      LoggingConfig: {LogGroup: !Ref JanitorLogs}
      Timeout: 240
      Events:
        Timer:
          Type: Schedule
          Properties: {Schedule: rate(5 minutes)}

  JanitorLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogDays}

  JanitorRole:
    Type: AWS::IAM::Role
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: janitor
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:BatchGetItem, dynamodb:Query, dynamodb:Scan, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:DeleteItem]
                Resource:
                  - !Sub
                    - arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Name}
                    - Name: !If [NewTable, !Ref Table, !Ref ExistingTable]
                  - !Sub
                    - arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Name}/index/keys
                    - Name: !If [NewTable, !Ref Table, !Ref ExistingTable]
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:DeleteObject, s3:ListBucket]
                Resource:
                  - !Sub
                    - arn:${AWS::Partition}:s3:::${Name}
                    - Name: !If [NewBucket, !Ref Bucket, !Ref ExistingBucket]
                  - !Sub
                    - arn:${AWS::Partition}:s3:::${Name}/*
                    - Name: !If [NewBucket, !Ref Bucket, !Ref ExistingBucket]
              - Effect: Allow
                Action: [sqs:SendMessage]
                Resource: [!GetAtt WebhookQueue.Arn]
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: [!GetAtt JanitorLogs.Arn]

  WebhooksFunction:
    Type: AWS::Serverless::Function
    Condition: HasWebhooks
    Metadata: {BuildMethod: makefile}
    Properties:
      Description: Delivers webhooks
      Role: !GetAtt WebhooksRole.Arn
      LoggingConfig: {LogGroup: !Ref WebhooksLogs}
      Timeout: 60
      RecursiveLoop: Allow # It wakes itself while a backlog lasts, which Lambda would otherwise stop at the 16th time.
      Environment:
        Variables:
          COUNTERFOIL_WEBHOOK_URL: !Ref WebhookUrl
          COUNTERFOIL_WEBHOOK_QUEUE_URL: !Ref WebhookQueue
          COUNTERFOIL_WEBHOOK_SECRET_ID: !Ref WebhookKey
          COUNTERFOIL_WEBHOOK_RATE: !Ref WebhookRate
          # It reads neither, and all of a function's variables must fit in 4 KB.
          COUNTERFOIL_REVIEW_RULES: ""
          COUNTERFOIL_ALLOWED_ORIGINS: ""
      Events:
        WakeUps:
          Type: SQS
          Properties:
            Queue: !GetAtt WebhookQueue.Arn
            BatchSize: 10

  WebhooksLogs:
    Type: AWS::Logs::LogGroup
    Condition: HasWebhooks
    Properties: {RetentionInDays: !Ref LogDays}

  WebhooksRole:
    Type: AWS::IAM::Role
    Condition: HasWebhooks
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: webhooks
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:BatchGetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:DeleteItem]
                Resource:
                  - !Sub
                    - arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Name}
                    - Name: !If [NewTable, !Ref Table, !Ref ExistingTable]
                  - !Sub
                    - arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Name}/index/keys
                    - Name: !If [NewTable, !Ref Table, !Ref ExistingTable]
              - Effect: Allow
                Action: [sqs:SendMessage, sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                Resource: [!GetAtt WebhookQueue.Arn]
              - Effect: Allow
                Action: [secretsmanager:GetSecretValue]
                Resource: [!Ref WebhookKey]
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: [!GetAtt WebhooksLogs.Arn]

  # ---- Alarms. docs/deployment.md says what to do about each.

  AlarmTopic:
    Type: AWS::SNS::Topic

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties: {TopicArn: !Ref AlarmTopic, Protocol: email, Endpoint: !Ref AlarmEmail}

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A run could not be derived in five tries.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt DeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300

  QueueAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Summaries and usage are over ten minutes behind.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 600
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt Queue.QueueName}]
      Statistic: Maximum
      Period: 300

  ErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: For ten minutes, requests have got a 5xx or background functions have failed.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      EvaluationPeriods: 2
      TreatMissingData: notBreaching
      Metrics:
        - {Id: total, Expression: "SUM(METRICS())", ReturnData: true}
        - Id: api
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 300
            Metric: {Namespace: AWS/ApiGateway, MetricName: 5xx, Dimensions: [{Name: ApiId, Value: !Ref Api}]}
        - Id: derive
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 300
            Metric: {Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Ref DeriveFunction}]}
        - Id: janitor
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 300
            Metric: {Namespace: AWS/Lambda, MetricName: Errors, Dimensions: [{Name: FunctionName, Value: !Ref JanitorFunction}]}

  # The next three failures give no 5xx and no function error. Each alarm needs two
  # periods within an hour, since a device that is told to retry comes back ever later.

  RetryAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Uploads cannot be stored, and devices are told to retry.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      DatapointsToAlarm: 2
      EvaluationPeriods: 12
      TreatMissingData: notBreaching
      Namespace: Counterfoil
      MetricName: Retry
      Dimensions: [{Name: Service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300

  WakeUpFailuresAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Uploads cannot wake derive, so summaries wait for the janitor.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      DatapointsToAlarm: 2
      EvaluationPeriods: 12
      TreatMissingData: notBreaching
      Namespace: Counterfoil
      MetricName: WakeUpFailures
      Dimensions: [{Name: Service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300

  DeriveFailuresAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Runs fail to derive.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      DatapointsToAlarm: 2
      EvaluationPeriods: 12
      TreatMissingData: notBreaching
      Namespace: Counterfoil
      MetricName: DeriveFailures
      Dimensions: [{Name: Service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300

  UnauthorizedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Many requests carry tokens that are not trusted.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: !Ref SurgeThreshold
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: Counterfoil
      MetricName: Unauthorized
      Dimensions: [{Name: Service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300

  RejectedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Many entries are rejected, and are now stuck on devices.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: !Ref SurgeThreshold
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: Counterfoil
      MetricName: Rejected
      Dimensions: [{Name: Service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300

  ThrottlingAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: For ten minutes, DynamoDB or Lambda has turned work away.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      EvaluationPeriods: 2
      TreatMissingData: notBreaching
      Metrics:
        - {Id: total, Expression: "SUM(METRICS())", ReturnData: true}
        - Id: reads
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 300
            Metric: {Namespace: AWS/DynamoDB, MetricName: ReadThrottleEvents, Dimensions: [{Name: TableName, Value: !If [NewTable, !Ref Table, !Ref ExistingTable]}]}
        - Id: writes
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 300
            Metric: {Namespace: AWS/DynamoDB, MetricName: WriteThrottleEvents, Dimensions: [{Name: TableName, Value: !If [NewTable, !Ref Table, !Ref ExistingTable]}]}
        - Id: index
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 300
            Metric: {Namespace: AWS/DynamoDB, MetricName: WriteThrottleEvents, Dimensions: [{Name: TableName, Value: !If [NewTable, !Ref Table, !Ref ExistingTable]}, {Name: GlobalSecondaryIndexName, Value: keys}]}
        - Id: uploads
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 300
            Metric: {Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref BatchAppendFunction}]}
        - Id: queries
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 300
            Metric: {Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref QueryFunction}]}

  JanitorUnfinishedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The janitor has not got to the end of its work for six hours.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      EvaluationPeriods: 6
      TreatMissingData: breaching
      Namespace: Counterfoil
      MetricName: JanitorFinished
      Dimensions: [{Name: Service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 3600

  JanitorProblemsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The janitor found damaged or missing data.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: Counterfoil
      MetricName: JanitorProblems
      Dimensions: [{Name: Service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 3600

  WebhooksOverdueAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: HasWebhooks
    Properties:
      AlarmDescription: A webhook has been undelivered for over an hour.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanThreshold
      Threshold: 3600
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: Counterfoil
      MetricName: OldestNoticeSeconds
      Dimensions: [{Name: Service, Value: !Ref AWS::StackName}]
      Statistic: Maximum
      Period: 600 # Twice the janitor's schedule, so that every period has a sample.

  # ---- The dashboard. With at most 50 metrics, it can be one of an account's three free ones.

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Condition: HasDashboard
    Properties:
      DashboardName: !Sub ${AWS::StackName}-${AWS::Region} # All regions share these names.
      DashboardBody: !Sub
        - |
          {"widgets": [
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Entries", "region": "${AWS::Region}", "period": 300, "stat": "Sum", "metrics": [
                ["Counterfoil", "Accepted", "Service", "${AWS::StackName}"],
                ["Counterfoil", "Duplicates", "Service", "${AWS::StackName}"],
                ["Counterfoil", "Rejected", "Service", "${AWS::StackName}"],
                ["Counterfoil", "Retry", "Service", "${AWS::StackName}"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Requests", "region": "${AWS::Region}", "period": 300, "stat": "Sum", "metrics": [
                ["AWS/ApiGateway", "Count", "ApiId", "${Api}"],
                ["AWS/ApiGateway", "4xx", "ApiId", "${Api}"],
                ["AWS/ApiGateway", "5xx", "ApiId", "${Api}"],
                ["Counterfoil", "Unauthorized", "Service", "${AWS::StackName}"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Milliseconds to answer, p99", "region": "${AWS::Region}", "period": 300, "stat": "p99", "metrics": [
                ["AWS/ApiGateway", "Latency", "ApiId", "${Api}"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Seconds that summaries and webhooks are behind", "region": "${AWS::Region}", "period": 300, "stat": "Maximum", "metrics": [
                ["Counterfoil", "DeriveLagSeconds", "Service", "${AWS::StackName}"],
                ["Counterfoil", "OldestNoticeSeconds", "Service", "${AWS::StackName}"],
                ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${Queue.QueueName}"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Background work", "region": "${AWS::Region}", "period": 300, "stat": "Sum", "metrics": [
                ["Counterfoil", "WakeUpFailures", "Service", "${AWS::StackName}"],
                ["Counterfoil", "DeriveFailures", "Service", "${AWS::StackName}"],
                ["Counterfoil", "JanitorProblems", "Service", "${AWS::StackName}"],
                ["Counterfoil", "JanitorFinished", "Service", "${AWS::StackName}"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Function errors", "region": "${AWS::Region}", "period": 300, "stat": "Sum", "metrics": [
                ["AWS/Lambda", "Errors", "FunctionName", "${BatchAppendFunction}", {"label": "batchappend"}],
                ["AWS/Lambda", "Errors", "FunctionName", "${DeriveFunction}", {"label": "derive"}],
                ["AWS/Lambda", "Errors", "FunctionName", "${QueryFunction}", {"label": "query"}],
                ["AWS/Lambda", "Errors", "FunctionName", "${JanitorFunction}", {"label": "janitor"}]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Functions at once", "region": "${AWS::Region}", "period": 300, "stat": "Maximum", "metrics": [
                ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${BatchAppendFunction}", {"label": "batchappend"}],
                ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${DeriveFunction}", {"label": "derive"}],
                ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${QueryFunction}", {"label": "query"}],
                ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${JanitorFunction}", {"label": "janitor"}]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Table units in five minutes", "region": "${AWS::Region}", "period": 300, "stat": "Sum", "metrics": [
                ["AWS/DynamoDB", "ConsumedReadCapacityUnits", "TableName", "${TableName}"],
                ["AWS/DynamoDB", "ConsumedWriteCapacityUnits", "TableName", "${TableName}"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Throttled", "region": "${AWS::Region}", "period": 300, "stat": "Sum", "metrics": [
                ["AWS/DynamoDB", "ReadThrottleEvents", "TableName", "${TableName}"],
                ["AWS/DynamoDB", "WriteThrottleEvents", "TableName", "${TableName}"],
                ["AWS/Lambda", "Throttles", "FunctionName", "${BatchAppendFunction}", {"label": "batchappend"}],
                ["AWS/Lambda", "Throttles", "FunctionName", "${QueryFunction}", {"label": "query"}]]}}
          ]}
        - TableName: !If [NewTable, !Ref Table, !Ref ExistingTable]

Outputs:
  Url:
    Description: The value for COUNTERFOIL_URL.
    Value: !If [HasDomain, !Sub "https://${DomainName}", !Sub "https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}"]
  DomainTarget:
    Condition: HasDomain
    Description: What DomainName must point at.
    Value: !GetAtt Domain.RegionalDomainName
  SecretArn:
    Description: The secret that signs HS256 tokens.
    Value: !Ref Secret
  TableName:
    Value: !If [NewTable, !Ref Table, !Ref ExistingTable]
  BucketName:
    Value: !If [NewBucket, !Ref Bucket, !Ref ExistingBucket]
  DeadLettersUrl:
    Value: !Ref DeadLetters
  JanitorName:
    Value: !Ref JanitorFunction
  AlarmTopicArn:
    Description: Subscribe a pager or a chat to this.
    Value: !Ref AlarmTopic
  DashboardName:
    Condition: HasDashboard
    Value: !Ref Dashboard
