"""An x402 facilitator that checks real signatures and moves no money, and a payer."""

import json

import jwt

from tests.support.loopback import Reply, StandIn

PAYEE = "0x" + "12" * 20
_TRANSFER = {
    "from": "address",
    "to": "address",
    "value": "uint256",
    "validAfter": "uint256",
    "validBefore": "uint256",
    "nonce": "bytes32",
}


class Facilitator(StandIn):
    """It keeps no nonces: refusing a second use is left to the desk."""

    def __init__(self):
        super().__init__()
        self.settled = []
        self.settle_with = None
        self.accepts = lambda request: True
        """Whether a request's credentials are good."""

    def require_jwt(self, key_id, public_key):
        """As Coinbase's does: each request has a new token, which names that request."""
        nonces = set()

        def accepts(request):
            token = request.headers.get("authorization", "").removeprefix("Bearer ")
            try:
                claims = jwt.decode(
                    token,
                    public_key,
                    [jwt.get_unverified_header(token)["alg"]],
                    audience="cdp_service",
                    issuer="cdp",
                    subject=key_id,
                    options={"require": ["exp", "nbf", "sub", "uris"]},
                )
            except jwt.PyJWTError:
                return False
            header = jwt.get_unverified_header(token)
            is_new = header["nonce"] not in nonces
            nonces.add(header["nonce"])
            named = [f"POST {request.headers['host']}{request.path}"]
            return is_new and (header["kid"], claims["uris"]) == (key_id, named)

        self.accepts = accepts

    def reply(self, request):
        if not self.accepts(request):
            return Reply(b"Unauthorized", 401)
        body = json.loads(request.body)
        signed, terms = body["paymentPayload"]["payload"], body["paymentRequirements"]
        transfer = signed["authorization"]
        if request.path == "/verify":
            is_valid = (_signer(signed, terms), transfer["to"].lower(), transfer["value"]) == (
                transfer["from"],
                terms["payTo"].lower(),
                terms["amount"],
            )
            return Reply({"isValid": is_valid, "invalidReason": None if is_valid else "signature"})
        if self.settle_with:
            return self.settle_with
        self.settled.append(int(transfer["value"]))
        receipt = {"transaction": transfer["nonce"], "payer": transfer["from"]}
        return Reply({"success": True, "network": terms["network"], **receipt})


def _signer(signed, terms):
    from eth_account import Account
    from eth_account.messages import encode_typed_data

    chain = int(terms["network"].removeprefix("eip155:"))
    domain = terms["extra"] | {"chainId": chain, "verifyingContract": terms["asset"]}
    fields = [{"name": name, "type": kind} for name, kind in _TRANSFER.items()]
    message = encode_typed_data(
        domain, {"TransferWithAuthorization": fields}, signed["authorization"]
    )
    return Account.recover_message(message, signature=signed["signature"])


def pay(offer):
    """The x402 package's own client, with a wallet made for this payment."""
    from eth_account import Account
    from x402 import x402ClientSync
    from x402.mechanisms.evm import EthAccountSigner
    from x402.mechanisms.evm.exact import register_exact_evm_client
    from x402.schemas import PaymentRequired

    client = x402ClientSync()
    register_exact_evm_client(client, EthAccountSigner(Account.create()))
    payment = client.create_payment_payload(PaymentRequired.model_validate(offer))
    return payment.model_dump(by_alias=True, exclude_none=True)
