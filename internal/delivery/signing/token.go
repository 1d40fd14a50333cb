package signing

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

// Issuer is Google's, so that a receiver changes only where it gets the keys.
const Issuer = "https://accounts.google.com"

const tokenLifetime = time.Hour

// JWKS returns the JSON Web Key Set that verifies tokens.
func (k *Keys) JWKS() ([]byte, error) {
	key, err := k.tokenKey()
	if err != nil {
		return nil, err
	}
	return json.Marshal(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{key.Public()}})
}

// Certificates returns the same key as JSON, in a map from its id to a certificate in PEM.
// Google's libraries for Node and Python take that form.
func (k *Keys) Certificates() ([]byte, error) {
	key, err := k.tokenKey()
	if err != nil {
		return nil, err
	}
	certificate, err := k.token.certificate()
	if err != nil {
		return nil, err
	}
	return json.Marshal(map[string]string{key.KeyID: string(certificate)})
}

func (k *Keys) tokenKey() (jose.JSONWebKey, error) {
	pair, err := k.token.load()
	if err != nil {
		return jose.JSONWebKey{}, err
	}
	id := sha256.Sum256(pair.Leaf.RawSubjectPublicKeyInfo)
	return jose.JSONWebKey{Key: pair.PrivateKey, KeyID: hex.EncodeToString(id[:20]), Algorithm: string(jose.RS256), Use: "sig"}, nil
}

// Tokens issues the OIDC tokens of one account for one audience. It is safe for
// concurrent use.
type Tokens struct {
	keys            *Keys
	email, audience string

	mu       sync.Mutex
	token    string
	issuedAt time.Time
}

// Tokens returns a source of tokens that name a service account.
func (k *Keys) Tokens(email, audience string) *Tokens {
	return &Tokens{keys: k, email: email, audience: audience}
}

// At returns a token that is valid from now for at least half an hour.
func (t *Tokens) At(now time.Time) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// Whole seconds also drop the monotonic reading, which stands still while the
	// machine sleeps and the token ages.
	now = now.Truncate(time.Second)
	if age := now.Sub(t.issuedAt); age < 0 || age >= tokenLifetime/2 {
		token, err := t.issue(now)
		if err != nil {
			return "", err
		}
		t.token, t.issuedAt = token, now
	}
	return t.token, nil
}

func (t *Tokens) issue(now time.Time) (string, error) {
	key, err := t.keys.tokenKey()
	if err != nil {
		return "", err
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: key}, new(jose.SignerOptions).WithType("JWT"))
	if err != nil {
		return "", err
	}
	account := accountID(t.email)
	return jwt.Signed(signer).Claims(map[string]any{
		"iss": Issuer, "aud": t.audience, "sub": account, "azp": account, "email": t.email, "email_verified": true,
		"iat": now.Unix(), "exp": now.Add(tokenLifetime).Unix(),
	}).Serialize()
}

// accountID has the 21 digits of a Google account's id, and is the same on every
// machine.
func accountID(email string) string {
	digest := sha256.Sum256([]byte(email))
	return fmt.Sprintf("1%020d", binary.BigEndian.Uint64(digest[:]))
}
