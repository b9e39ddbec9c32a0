# The service and a broker for its nodes. docs/deployment.md has the steps.
# .env, beside this file, gives SITE (the site's name) and OWNER (uid:gid of mesh/ and data/).
x-confined: &confined
  build: ..
  user: ${OWNER:?}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  init: true
  restart: unless-stopped

services:
  broker:
    <<: *confined
    entrypoint: [mosquitto, -c, /etc/mosquitto/radioshadow.conf]
    ports: ["1883:1883"]
    volumes:
      - ./mesh/radioshadow.conf:/etc/mosquitto/radioshadow.conf:ro
      - ./mesh/radioshadow.passwd:/etc/mosquitto/radioshadow.passwd:ro
      - ./mesh/radioshadow.acl:/etc/mosquitto/radioshadow.acl:ro

  radioshadow:
    <<: *confined
    command: [serve, --data-dir, /data/radioshadow, --name, "${SITE:?}", --host, 0.0.0.0]
    depends_on: [broker]
    ports: ["127.0.0.1:8080:8080"]
    environment:
      RADIOSHADOW_SOURCE: mqtt://broker:1883
      RADIOSHADOW_MQTT_USERNAME: radioshadow-${SITE}
      RADIOSHADOW_MQTT_PASSWORD_FILE: /run/secrets/password
      RADIOSHADOW_BEACON_KEYS_FILE: /run/secrets/keys
      RADIOSHADOW_NOTIFY: ${RADIOSHADOW_NOTIFY:-}
      RADIOSHADOW_PUBLISH_TO: ${RADIOSHADOW_PUBLISH_TO:-}
    volumes:
      - ./data:/data
      - ./mesh/${SITE}.password:/run/secrets/password:ro
      - ./mesh/${SITE}.keys:/run/secrets/keys:ro
