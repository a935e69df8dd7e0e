//! Sends the core's requests to a REST catalog, and opens the stores that it names.

use std::io;
use std::time::Duration;

use lithify::{CatalogHost, HttpRequest, HttpResponse, Result, Store, StoreAccess};
use reqwest::redirect::Policy;
use reqwest::{Client, Method};

use crate::stores::{Stores, refusal};

const TIMEOUT: Duration = Duration::from_secs(120);

pub(crate) struct RestHost {
    client: Client,
    stores: Stores,
}

impl RestHost {
    pub(crate) fn new(stores: Stores) -> Result<Self> {
        let client = Client::builder().redirect(Policy::none()).timeout(TIMEOUT).build();
        Ok(Self { client: client.map_err(|cause| refusal(io::Error::other(cause)))?, stores })
    }

    async fn exchange(&self, request: &HttpRequest) -> reqwest::Result<HttpResponse> {
        let method = if request.method == "POST" { Method::POST } else { Method::GET };
        let mut builder = self.client.request(method, &request.url).body(request.body.clone());
        for (name, value) in &request.headers {
            builder = builder.header(name, value);
        }
        let response = builder.send().await?;
        let retry_after = response.headers().get("retry-after").and_then(|value| value.to_str().ok()).map(Into::into);
        Ok(HttpResponse { status: response.status().as_u16(), retry_after, body: response.bytes().await? })
    }
}

impl CatalogHost for RestHost {
    fn send(&self, request: &HttpRequest) -> io::Result<HttpResponse> {
        self.stores.runtime().block_on(self.exchange(request)).map_err(|cause| {
            let cause = cause.without_url();
            let deepest = std::iter::successors(Some(&cause as &dyn std::error::Error), |cause| cause.source()).last();
            io::Error::other(deepest.map_or_else(String::new, ToString::to_string))
        })
    }

    fn open_store(&self, access: &StoreAccess) -> io::Result<Box<dyn Store>> {
        self.stores.open_for_catalog(access)
    }
}
