//! Kind `kubernetes`, with kubectl against kube-apiserver and etcd on loopback.

mod cluster;
mod kubectl;
mod published;
