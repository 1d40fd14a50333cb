package cloud

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"cloud.google.com/go/iam/apiv1/iampb"
	"google.golang.org/protobuf/proto"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/protonote"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// noteIAMPolicy is the key of the note that holds a resource's policy.
const noteIAMPolicy = "google.iam_policy"

const (
	// freshEtag is production's etag for a policy that was never set: "ACAB" in JSON.
	freshEtag = "\x00\x20\x01"
	etagBytes = 8
	// maxPolicyBytes bounds a policy, which is stored with its resource.
	maxPolicyBytes = 64 << 10
	// conditionalVersion is the version of a policy whose bindings have conditions.
	conditionalVersion = 3
)

// PolicyOf returns a resource's policy.
func PolicyOf(metadata spec.Metadata) *iampb.Policy {
	if policy := new(iampb.Policy); protonote.Recall(metadata, noteIAMPolicy, policy) {
		return policy
	}
	return &iampb.Policy{Etag: []byte(freshEtag)}
}

// SetPolicy changes a resource's policy, unless the wanted one's etag is stale. merge copies
// the wanted parts into the stored policy.
func SetPolicy(metadata *spec.Metadata, wanted *iampb.Policy, merge func(stored *iampb.Policy) error) (*iampb.Policy, error) {
	if err := checkPolicy(wanted); err != nil {
		return nil, err
	}
	policy := PolicyOf(*metadata)
	if len(wanted.GetEtag()) > 0 && !bytes.Equal(wanted.GetEtag(), policy.GetEtag()) {
		const stale = "is stale: there were concurrent policy changes; read the policy again and repeat the change"
		return nil, spec.Errorf(spec.Aborted, stale).WithField("policy.etag")
	}
	if err := merge(policy); err != nil {
		return nil, err
	}
	policy.Bindings = slices.DeleteFunc(policy.Bindings, func(b *iampb.Binding) bool { return len(b.GetMembers()) == 0 })
	policy.Version = 1
	if slices.ContainsFunc(policy.Bindings, func(b *iampb.Binding) bool { return b.GetCondition() != nil }) {
		policy.Version = conditionalVersion
	}
	policy.Etag = make([]byte, etagBytes)
	rand.Read(policy.Etag)
	return policy, protonote.Keep(metadata, noteIAMPolicy, policy)
}

func checkPolicy(policy *iampb.Policy) error {
	if policy == nil {
		return spec.Invalid("policy", "is missing; send an empty one to remove every binding")
	}
	if size := proto.Size(policy); size > maxPolicyBytes {
		return spec.Invalid("policy", "is %d bytes; it must be at most %d", size, maxPolicyBytes)
	}
	for i, binding := range policy.GetBindings() {
		field := fmt.Sprintf("policy.bindings[%d]", i)
		if err := checkRoleCase(field+".role", binding.GetRole()); err != nil {
			return err
		}
		if !strings.Contains(binding.GetRole(), "roles/") {
			return spec.Invalid(field+".role", "is %.200q; it must look like roles/pubsub.publisher", binding.GetRole())
		}
		for _, member := range binding.GetMembers() {
			if !strings.Contains(member, ":") && member != "allUsers" && member != "allAuthenticatedUsers" {
				return spec.Invalid(field+".members", "holds %.200q; a member must start with its type, such as user: or serviceAccount:", member)
			}
		}
	}
	return nil
}
