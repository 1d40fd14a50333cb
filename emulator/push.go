package emulator

import (
	"net"
	"net/http"
	"net/url"

	"github.com/gorilla/mux"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/push"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/signing"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/port"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const (
	jwksPath           = "/emulator/jwks.json"
	certificatesPath   = "/emulator/certs.json"
	smqCertificatePath = "/emulator/smq-cert.pem"
	tlsCertificatePath = "/emulator/tls-cert.pem"
	pemType            = "application/x-pem-file"
)

// newPushSink also sets s.signing.
func (s *Server) newPushSink() (*push.Sink, error) {
	public, err := url.Parse(s.publicURL())
	if err != nil {
		return nil, err
	}
	s.signing = signing.NewKeys(s.dir.KeysFolder(), public.Hostname())
	sink := push.New(push.Options{
		Keys: s.signing, CertificateURL: s.publicURL() + smqCertificatePath,
		PublicOnly: s.options.PublicEndpointsOnly, Resolve: net.DefaultResolver.LookupNetIP,
	})
	s.onClose(sink.Close)
	return sink, nil
}

func (s *Server) routePublicKeys(router *mux.Router) {
	for path, handler := range map[string]http.Handler{
		jwksPath:           servePublicKey("application/json", s.signing.JWKS),
		certificatesPath:   servePublicKey("application/json", s.signing.Certificates),
		smqCertificatePath: servePublicKey(pemType, s.signing.SMQCertificate),
		tlsCertificatePath: servePublicKey(pemType, s.signing.TLSCertificate),
	} {
		router.Path(path).Methods(http.MethodGet, http.MethodHead).Handler(handler)
	}
}

func servePublicKey(contentType string, load func() ([]byte, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		key, err := load()
		if err != nil {
			port.Refuse(w, r, spec.Internal, err.Error())
			return
		}
		w.Header().Set("Content-Type", contentType)
		_, _ = w.Write(key)
	}
}
