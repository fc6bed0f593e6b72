// Command query is the Lambda function that serves reads, erasure and the console.
package main

import (
	"github.com/counterfoil/counterfoil/shared/access/openid"
	"github.com/counterfoil/counterfoil/shared/aws/lambdas"
)

func main() { lambdas.Start(lambdas.Query(openid.FromEnv)) }
