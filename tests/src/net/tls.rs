//! A certificate authority that lasts as long as the process.

use std::sync::{Arc, LazyLock};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair,
};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs::default_provider;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;

/// A reserved name on the certificate, which only a [`Proxy`](crate::Proxy) can reach.
pub const PROXIED_HOST: &str = "github.test";

static AUTHORITY: LazyLock<(String, TlsAcceptor)> = LazyLock::new(|| {
    let mut ca = CertificateParams::default();
    ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    ca.distinguished_name.push(DnType::CommonName, "stand-in CA");
    let ca = CertifiedIssuer::self_signed(ca, KeyPair::generate().unwrap()).unwrap();

    let names = ["localhost", "127.0.0.1", PROXIED_HOST].map(String::from);
    let mut leaf = CertificateParams::new(names).unwrap();
    leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    let key = KeyPair::generate().unwrap();
    let chain = vec![leaf.signed_by(&key, &ca).unwrap().der().clone()];
    let config = ServerConfig::builder_with_provider(Arc::new(default_provider()))
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into())
        .unwrap();
    (ca.pem(), Arc::new(config).into())
});

/// The CA behind every test server, for the file that `SSL_CERT_FILE` names.
pub fn ca_pem() -> &'static str {
    &AUTHORITY.0
}

pub(crate) fn acceptor() -> TlsAcceptor {
    AUTHORITY.1.clone()
}
