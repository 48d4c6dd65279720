<?php
// Unlike WP_HTTP_BLOCK_EXTERNAL, this also stops requests to the site itself, on which PHP's one worker would hang.
add_filter('pre_http_request', fn() => new WP_Error('offline', 'This site makes no requests.'));
add_filter('pre_wp_mail', '__return_true');
add_filter('get_avatar_url', fn() => includes_url('images/blank.gif'));
remove_action('wp_head', 'print_emoji_detection_script', 7);
add_action('admin_init', fn() => remove_action('admin_print_scripts', 'print_emoji_detection_script'));
// Block patterns and the About page show pictures from WordPress's own servers.
header("Content-Security-Policy: img-src 'self' data: blob:; media-src 'self' data: blob:");
