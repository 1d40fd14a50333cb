// Package proxy sits between Terraform and its providers, on the plugin protocol.
//
// The real provider gives the schema, validates and plans. A type that the emulator serves
// also reads and applies for real. Any other is a stand-in: its apply is completed here, and
// a read returns its state. kinds.go says which is which.
package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/go-plugin"
	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/internal/standin"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/client"
)

// Installed is a provider that init has installed.
type Installed struct {
	// Address is HOST/NAMESPACE/TYPE.
	Address string
	// Binary is empty if it is missing.
	Binary string
}

// Options describe one run of Terraform.
type Options struct {
	Providers []Installed
	// Dir is the folder that Terraform runs in.
	Dir string
	// Environ is for the providers that are configured, and BareEnviron for the others.
	Environ, BareEnviron []string
	// Allowed names the providers and the types that the user wants to run for real.
	Allowed []string
	// Place is for a provider whose settings name none.
	Place standin.Place
	Files Files
	// BeforeChange is called before the first change to each project.
	BeforeChange func(project, mainProject string)
	// Emulator gets the triggers, and the topics that only production has.
	Emulator *client.Client
	// Destroys says that the command is destroy, which deletion_protection then does not stop.
	Destroys bool
	// Log, if set, gets the providers' logs.
	Log io.Writer
}

// Proxy serves the providers of one run. It is safe for concurrent use.
type Proxy struct {
	options   Options
	sockets   string
	providers []*provider

	mu      sync.Mutex
	clients []*plugin.Client
	// uses counts the calls to each project of Google's providers, and changed has the announcement for each.
	uses    map[string]int
	changed map[string]*sync.Once
	// declaredTopics has the path of each topic that the run has planned.
	declaredTopics sync.Map
}

// Start starts the providers. The caller closes the proxy.
func Start(ctx context.Context, options Options) (*Proxy, error) {
	// Only this user can open the folder, and its path is short enough for a socket.
	sockets, err := os.MkdirTemp("", "pubsub-tf-")
	if err != nil {
		return nil, err
	}
	p := &Proxy{options: options, sockets: sockets, uses: map[string]int{}, changed: map[string]*sync.Once{}}
	var starts errgroup.Group
	for i, installed := range options.Providers {
		_, name, _ := strings.Cut(installed.Address, "/")
		k, proxied := kindOf(name, options.Allowed)
		if !proxied {
			continue
		}
		each := &provider{
			Installed: installed, proxy: p, kind: k,
			socket: filepath.Join(sockets, strconv.Itoa(i)), shared: map[string]func() (configured, error){},
		}
		p.providers = append(p.providers, each)
		starts.Go(func() error {
			if installed.Binary == "" {
				return fmt.Errorf(`the provider %s is not installed in this folder's copy; run "pubsub-emulator terraform init"`, name)
			}
			return each.start(ctx)
		})
	}
	if err := starts.Wait(); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// Environ returns the entries of Terraform's environment that have it use the proxy.
func (p *Proxy) Environ() []string {
	if len(p.providers) == 0 {
		return nil
	}
	attachments := map[string]any{}
	for _, each := range p.providers {
		attachments[each.Address] = map[string]any{
			"Protocol":        plugin.ProtocolGRPC,
			"ProtocolVersion": each.protocol,
			"Pid":             os.Getpid(),
			// This keeps Terraform from ending the process.
			"Test": true,
			"Addr": map[string]string{"Network": "unix", "String": each.socket},
		}
	}
	encoded, _ := json.Marshal(attachments) // It holds only strings and numbers.
	return []string{"TF_REATTACH_PROVIDERS=" + string(encoded)}
}

func (p *Proxy) track(client *plugin.Client) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clients = append(p.clients, client)
}

// Close ends the providers.
func (p *Proxy) Close() error {
	for _, each := range p.providers {
		if each.server != nil {
			each.server.Stop()
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	var kills sync.WaitGroup
	for _, client := range p.clients {
		kills.Go(client.Kill)
	}
	kills.Wait()
	return os.RemoveAll(p.sockets)
}
