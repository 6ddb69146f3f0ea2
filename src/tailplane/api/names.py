"""Well-known labels, annotations, finalizers and kinds. Users have these stored."""

from tailplane.api.objects import Kind

SYSTEM_NAMESPACE = "crossplane-system"

# Annotations
EXTERNAL_NAME = "crossplane.io/external-name"
EXTERNAL_CREATE_PENDING = "crossplane.io/external-create-pending"
EXTERNAL_CREATE_SUCCEEDED = "crossplane.io/external-create-succeeded"
EXTERNAL_CREATE_FAILED = "crossplane.io/external-create-failed"
PAUSED = "crossplane.io/paused"
POLL_INTERVAL = "crossplane.io/poll-interval"
RECONCILE_REQUESTED_AT = "crossplane.io/reconcile-requested-at"
COMPOSITION_RESOURCE_NAME = "crossplane.io/composition-resource-name"
DELETION_POLICY = "tailplane.io/deletion-policy"
INTENT_DIGEST = "tailplane.io/intent"
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"

# Labels
COMPOSITE = "crossplane.io/composite"
CLAIM_NAME = "crossplane.io/claim-name"
CLAIM_NAMESPACE = "crossplane.io/claim-namespace"
COMPOSITE_LABELS = (COMPOSITE, CLAIM_NAME, CLAIM_NAMESPACE)
COMPOSITION_NAME = "crossplane.io/composition-name"
COMPOSITION_HASH = "crossplane.io/composition-hash"
IN_USE = "crossplane.io/in-use"

# Finalizers
COMPOSITE_FINALIZER = "composite.apiextensions.crossplane.io"
CLAIM_FINALIZER = "finalizer.apiextensions.crossplane.io"
MANAGED_FINALIZER = "finalizer.managedresource.crossplane.io"

CONNECTION_SECRET_TYPE = "connection.crossplane.io/v1alpha1"

NAMESPACE = Kind("v1", "Namespace")
CONFIG_MAP = Kind("v1", "ConfigMap")
CRD = Kind("apiextensions.k8s.io/v1", "CustomResourceDefinition")
XRD = Kind("apiextensions.crossplane.io/v1", "CompositeResourceDefinition")
COMPOSITION = Kind("apiextensions.crossplane.io/v1", "Composition")
COMPOSITION_REVISION = Kind("apiextensions.crossplane.io/v1", "CompositionRevision")
FUNCTION = Kind("pkg.crossplane.io/v1", "Function")
FUNCTION_REVISION = Kind("pkg.crossplane.io/v1", "FunctionRevision")
PROVIDER = Kind("pkg.crossplane.io/v1", "Provider")
RUNTIME_CONFIG = Kind("pkg.crossplane.io/v1beta1", "DeploymentRuntimeConfig")
