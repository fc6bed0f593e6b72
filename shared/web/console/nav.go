package console

import (
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/web/console/ui"
)

// sections is the navigation, in order.
var sections = []ui.Section{
	{Name: "runs", Path: "/", ShownTo: auth.Read},
	{Name: "usage", Path: "/usage", ShownTo: auth.Read},
	{Name: "meters", Path: "/meters", ShownTo: auth.Read},
	{Name: "tills", Path: ui.TakingsPath, ShownTo: auth.Read},
	{Name: "records", Path: ui.RecordsPath, ShownTo: auth.Read},
	{Name: "devices", Path: "/devices", ShownTo: auth.Read},
	{Name: "review", Path: "/review", ShownTo: auth.Audit},
	{Name: "accounts", Path: "/accounts", ShownTo: auth.Audit},
	{Name: "webhooks", Path: "/webhooks", ShownTo: auth.Audit},
}
