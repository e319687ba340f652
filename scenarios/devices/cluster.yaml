# A small cluster whose GPUs come from NVIDIA's driver for dynamic resource allocation. See docs/devices.md.
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu.nvidia.com}
spec:
  selectors:
    - cel: {expression: "device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].type == 'gpu'"}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: mig.nvidia.com}
spec:
  selectors:
    - cel: {expression: "device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].type == 'mig'"}
---
apiVersion: v1
kind: Node
metadata:
  name: a100-1
  labels: {kubernetes.io/hostname: a100-1, cloud.google.com/gke-nodepool: a100}
status:
  allocatable: {cpu: 48, memory: 320Gi, pods: 110}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: a100-1-gpu.nvidia.com}
spec:
  driver: gpu.nvidia.com
  nodeName: a100-1
  pool: {name: a100-1, generation: 1, resourceSliceCount: 1}
  devices:
    - name: gpu-0
      attributes: {type: {string: gpu}, resource.kubernetes.io/pcieRoot: {string: "pci0000:00"}}
      capacity: {memory: {value: 40Gi}}
    - name: gpu-1
      attributes: {type: {string: gpu}, resource.kubernetes.io/pcieRoot: {string: "pci0000:00"}}
      capacity: {memory: {value: 40Gi}}
    - name: gpu-2
      attributes: {type: {string: gpu}, resource.kubernetes.io/pcieRoot: {string: "pci0000:80"}}
      capacity: {memory: {value: 40Gi}}
    - name: gpu-3
      attributes: {type: {string: gpu}, resource.kubernetes.io/pcieRoot: {string: "pci0000:80"}}
      capacity: {memory: {value: 40Gi}}
---
apiVersion: v1
kind: Node
metadata:
  name: a100-2
  labels: {kubernetes.io/hostname: a100-2, cloud.google.com/gke-nodepool: a100}
status:
  allocatable: {cpu: 48, memory: 320Gi, pods: 110}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: a100-2-gpu.nvidia.com}
spec:
  driver: gpu.nvidia.com
  nodeName: a100-2
  pool: {name: a100-2, generation: 1, resourceSliceCount: 1}
  devices:
    - name: gpu-0
      attributes: {type: {string: gpu}, resource.kubernetes.io/pcieRoot: {string: "pci0000:00"}}
      capacity: {memory: {value: 40Gi}}
    - name: gpu-1
      attributes: {type: {string: gpu}, resource.kubernetes.io/pcieRoot: {string: "pci0000:00"}}
      capacity: {memory: {value: 40Gi}}
    - name: gpu-2
      attributes: {type: {string: gpu}, resource.kubernetes.io/pcieRoot: {string: "pci0000:80"}}
      capacity: {memory: {value: 40Gi}}
    - name: gpu-3
      attributes: {type: {string: gpu}, resource.kubernetes.io/pcieRoot: {string: "pci0000:80"}}
      capacity: {memory: {value: 40Gi}}
---
apiVersion: v1
kind: Node
metadata:
  name: mig-1
  labels: {kubernetes.io/hostname: mig-1, cloud.google.com/gke-nodepool: mig}
status:
  allocatable: {cpu: 48, memory: 320Gi, pods: 110}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: mig-1-gpu.nvidia.com}
spec:
  driver: gpu.nvidia.com
  nodeName: mig-1
  pool: {name: mig-1, generation: 1, resourceSliceCount: 1}
  devices:
    - name: gpu-0-mig-0
      attributes: {type: {string: mig}, profile: {string: 3g.20gb}, parentUUID: {string: GPU-4cbf87f3}}
      capacity: {memory: {value: 19968Mi}}
    - name: gpu-0-mig-1
      attributes: {type: {string: mig}, profile: {string: 2g.10gb}, parentUUID: {string: GPU-4cbf87f3}}
      capacity: {memory: {value: 9984Mi}}
    - name: gpu-0-mig-2
      attributes: {type: {string: mig}, profile: {string: 2g.10gb}, parentUUID: {string: GPU-4cbf87f3}}
      capacity: {memory: {value: 9984Mi}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: two-close-gpus}
spec:
  spec:
    devices:
      requests:
        - name: gpus
          exactly: {deviceClassName: gpu.nvidia.com, count: 2}
      constraints:
        - matchAttribute: resource.kubernetes.io/pcieRoot
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: small-gpu}
spec:
  spec:
    devices:
      requests:
        - name: gpu
          exactly:
            deviceClassName: mig.nvidia.com
            selectors:
              - cel: {expression: "device.capacity['gpu.nvidia.com'].memory.isGreaterThan(quantity('8Gi'))"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: llm}
spec:
  replicas: 5
  selector: {matchLabels: {app: llm}}
  template:
    metadata: {labels: {app: llm}}
    spec:
      resourceClaims: [{name: gpu, resourceClaimTemplateName: two-close-gpus}]
      containers:
        - name: server
          image: llm
          resources: {requests: {cpu: 8, memory: 32Gi}, claims: [{name: gpu}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: embeddings}
spec:
  replicas: 2
  selector: {matchLabels: {app: embeddings}}
  template:
    metadata: {labels: {app: embeddings}}
    spec:
      resourceClaims: [{name: gpu, resourceClaimTemplateName: small-gpu}]
      containers:
        - name: server
          image: embeddings
          resources: {requests: {cpu: 2, memory: 8Gi}, claims: [{name: gpu}]}
