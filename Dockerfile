FROM python:3.11-slim AS build
COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY src /source/src
RUN python -m venv /opt/oddsdesk \
    && /opt/oddsdesk/bin/pip install --no-cache-dir --constraint /source/constraints.txt '/source[postgresql,s3]'

FROM python:3.11-slim
COPY --from=build /opt/oddsdesk /opt/oddsdesk
RUN useradd --uid 10001 --no-create-home oddsdesk && install --directory --owner oddsdesk --mode 700 /data
USER 10001
ENV PATH=/opt/oddsdesk/bin:$PATH ODDSDESK_HOME=/data
WORKDIR /data
VOLUME /data
EXPOSE 8001
HEALTHCHECK --start-period=30s --timeout=10s \
    CMD ["python", "-c", "import http.client as h, sys; c = h.HTTPConnection('127.0.0.1', 8001); c.request('GET', '/readyz'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["oddsdesk"]
CMD ["serve", "--http", "--host", "0.0.0.0"]
