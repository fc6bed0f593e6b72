// A real OpenID Connect provider on loopback, with one user and a plain sign-in page.

import { generateKeyPairSync, randomUUID } from "node:crypto";
import Provider from "oidc-provider";
import { listen } from "./service.js";

const ANN = { sub: "ann", shop: "acme", groups: ["staff", "managers"] };

/** Returns the settings with which `serve` trusts it, and `admit`, which registers a console once its address is known. */
export async function startProvider(t) {
  let handle;
  const issuer = await listen(t, (request, response) => handle(request, response));
  const client = { client_id: "console", client_secret: randomUUID() };

  function admit(consoleUrl) {
    const provider = new Provider(issuer, {
      clients: [{ ...client, redirect_uris: [`${consoleUrl}/signin/callback`] }],
      jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
      cookies: { keys: [randomUUID()] },
      claims: { openid: Object.keys(ANN) },
      findAccount: (_context, accountId) => ({ accountId, claims: () => ANN }),
      features: { devInteractions: { enabled: false } },
      pkce: { required: () => true },
      ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    });
    async function interact(request, response) {
      if (request.method === "GET") {
        const page = '<link rel="icon" href="data:,"><form method="post"><button id="as-ann">Sign in as Ann</button></form>';
        return response.writeHead(200, { "Content-Type": "text/html" }).end(page);
      }
      const grant = new provider.Grant({ accountId: ANN.sub, clientId: client.client_id });
      grant.addOIDCScope("openid");
      await provider.interactionFinished(request, response, { login: { accountId: ANN.sub }, consent: { grantId: await grant.save() } });
    }
    const rest = provider.callback();
    handle = (request, response) => (request.url.startsWith("/interaction/") ? interact : rest)(request, response);
  }

  const settings = {
    COUNTERFOIL_JWT_ISSUER: issuer,
    COUNTERFOIL_CONSOLE_CLIENT_ID: client.client_id,
    COUNTERFOIL_CONSOLE_CLIENT_SECRET: client.client_secret,
    COUNTERFOIL_ACCOUNT_CLAIM: "shop",
    COUNTERFOIL_ROLE_CLAIM: "groups",
    COUNTERFOIL_ROLE_MAP: "managers=owner",
  };
  return { settings, admit };
}
